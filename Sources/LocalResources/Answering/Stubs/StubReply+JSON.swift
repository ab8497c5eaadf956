import Foundation

extension StubReply {
  /// JSON that is written out already. It is sent as it is, and if it is not JSON, the request fails and says where.
  public static func json(text: String, status: Int = 200, headers: [String: String] = [:]) -> StubReply {
    json(data: Data(text.utf8), status: status, headers: headers)
  }

  /// JSON that is encoded already. It is sent as it is, and if it is not JSON, the request fails and says where.
  public static func json(data: Data, status: Int = 200, headers: [String: String] = [:]) -> StubReply {
    encoding("text", status: status, headers: headers) { try checked(data) }
  }

  /// A model, or a literal such as `["id": 1, "name": "Ada", "team": nil]`, as JSON with sorted keys. If it cannot be
  /// encoded, the request fails and says why.
  ///
  /// A `String` or `Data` that holds an object or an array is sent as it is. Dates in a literal are ISO 8601, and an
  /// `Encodable` model is encoded as `JSONEncoder` does.
  /// - Parameters:
  ///   - value: What to encode.
  ///   - dates: How to write every date, those in models too.
  ///   - status: The HTTP status.
  ///   - headers: More header fields.
  ///   - encoder: Encodes the value instead, by its own settings alone.
  public static func json(
    _ value: Any?, dates: JSONEncoder.DateEncodingStrategy? = nil, status: Int = 200, headers: [String: String] = [:],
    encoder: JSONEncoder? = nil
  ) -> StubReply {
    encoding("value", status: status, headers: headers) {
      if let encoder, let model = value as? any Encodable { return try encoder.encode(model) }
      if let written = value as? Data ?? (value as? String).map({ Data($0.utf8) }), opensContainer(written) {
        return try checked(written)
      }
      let forModels: JSONEncoder = encoder ?? .sorting(dates: dates ?? .deferredToDate)
      let forDates: JSONEncoder = encoder ?? .sorting(dates: dates ?? .iso8601)
      return Data(try JSONTree(encoding: value) { try ($0 is Date ? forDates : forModels).encode($0) }.text.utf8)
    }
  }

  /// An object as JSON. Its values may be optionals beside other types, which as `Any` would draw a warning.
  public static func json(_ object: [String: Any?], status: Int = 200, headers: [String: String] = [:]) -> StubReply {
    json(object, dates: nil, status: status, headers: headers)
  }

  private static func opensContainer(_ text: Data) -> Bool {
    text.first { !$0.isSpace }.map("{[".utf8.contains) == true
  }

  private static func checked(_ json: Data) throws -> Data {
    _ = try JSONTree(json, name: "the text")
    return json
  }

  private static func encoding(_ what: String, status: Int, headers: [String: String], _ encode: () throws -> Data)
    -> StubReply
  {
    do {
      return data(try encode(), contentType: "application/json", status: status, headers: headers)
    } catch {
      return StubReply(content: .invalid(FixtureError("A stub's \(what) cannot be encoded as JSON: \(error)")))
    }
  }
}
