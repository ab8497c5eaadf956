import Foundation

extension StubReply {
  /// JSON that is written out already. It is sent as it is, and if it is not JSON, the request fails and says where.
  public static func json(text: String, status: Int = 200, headers: [String: String] = [:]) -> StubReply {
    json(data: Data(text.utf8), status: status, headers: headers)
  }

  /// JSON that is encoded already. It is sent as it is, and if it is not JSON, the request fails and says where.
  public static func json(data: Data, status: Int = 200, headers: [String: String] = [:]) -> StubReply {
    encoding("text", status: status, headers: headers) {
      _ = try JSONTree(data, name: "the text")
      return data
    }
  }

  /// A value as JSON. If it cannot be encoded, the request fails and says why.
  ///
  /// A `String` or `Data` is encoded too, as a JSON string. For JSON that is written out, use
  /// ``json(text:status:headers:)``.
  /// - Parameters:
  ///   - value: What to encode.
  ///   - status: The HTTP status.
  ///   - headers: More header fields.
  ///   - encoder: By default, one that sorts keys and writes a `Date` as seconds since 2001.
  public static func json(
    _ value: some Encodable, status: Int = 200, headers: [String: String] = [:], encoder: JSONEncoder? = nil
  ) -> StubReply {
    encoding("\(type(of: value))", status: status, headers: headers) { try (encoder ?? .sorting()).encode(value) }
  }

  /// A value as JSON, with its dates written as `dates` says, such as `.iso8601`.
  public static func json(
    _ value: some Encodable, dates: JSONEncoder.DateEncodingStrategy, status: Int = 200, headers: [String: String] = [:]
  ) -> StubReply {
    json(value, status: status, headers: headers, encoder: .sorting(dates: dates))
  }

  /// An object of mixed values, such as `["id": 1, "name": "Ada", "team": nil]`. Its dates are ISO 8601.
  @_disfavoredOverload
  public static func json(_ object: [String: Any?], status: Int = 200, headers: [String: String] = [:]) -> StubReply {
    encoding("object", status: status, headers: headers) { Data(try JSONTree(encoding: object).text.utf8) }
  }

  /// An array of mixed values. Its dates are ISO 8601.
  @_disfavoredOverload
  public static func json(_ array: [Any?], status: Int = 200, headers: [String: String] = [:]) -> StubReply {
    encoding("array", status: status, headers: headers) { Data(try JSONTree(encoding: array).text.utf8) }
  }

  private static func encoding(
    _ what: @autoclosure () -> String, status: Int, headers: [String: String], _ encode: () throws -> Data
  ) -> StubReply {
    do {
      return data(try encode(), contentType: "application/json", status: status, headers: headers)
    } catch {
      return StubReply(content: .invalid(FixtureError("A stub's \(what()) cannot be encoded as JSON: \(error)")))
    }
  }
}
