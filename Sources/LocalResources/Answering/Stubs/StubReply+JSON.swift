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
      let forModels = encoder ?? .sorting(dates: dates ?? .deferredToDate)
      let forDates = encoder ?? .sorting(dates: dates ?? .iso8601)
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

extension JSONTree {
  /// What a literal of mixed types holds. Keys are sorted, and dates are ISO 8601.
  package init(encoding value: Any?) throws {
    try self.init(encoding: value) { try JSONEncoder.sorting(dates: .iso8601).encode($0) }
  }

  /// - Parameter encode: Is given each value that is no dictionary or array.
  init(encoding value: Any?, by encode: (any Encodable) throws -> Data, depth: Int = 0) throws {
    // This recurses, perhaps on a thread with 512 KB of stack.
    guard depth <= 100 else { throw FixtureError("a literal may have 100 levels. Put a deeper value in a file.") }
    switch value {
    case let members as [String: Any?]:
      self = .object(
        try members.sorted { $0.key < $1.key }.map {
          Member($0.key, try JSONTree(encoding: $0.value, by: encode, depth: depth + 1))
        })
    case let elements as [Any?]:
      self = .array(try elements.map { try JSONTree(encoding: $0, by: encode, depth: depth + 1) })
    // Only now, since asking that bridges the whole of a container.
    case nil, is NSNull: self = .null
    case let value as any Encodable: try self.init(encode(value), name: "A value")
    case let value? where value is NSNumber || value is NSString:
      try self.init(JSONSerialization.data(withJSONObject: value, options: .fragmentsAllowed), name: "A value")
    case let value?: throw FixtureError("\(type(of: value)) is not JSON. Make it Encodable.")
    }
  }
}

extension JSONEncoder {
  static func sorting(dates: DateEncodingStrategy) -> JSONEncoder {
    let encoder = JSONEncoder()
    encoder.outputFormatting = [.sortedKeys, .withoutEscapingSlashes]
    encoder.dateEncodingStrategy = dates
    return encoder
  }
}

extension JSONDecoder {
  /// With an error that says which document it was, and where in it.
  func decode<Value: Decodable>(_ type: Value.Type, from data: Data, name: @autoclosure () -> String) throws -> Value {
    func error(_ cause: String, at path: [any CodingKey]) -> FixtureError {
      let pointer = JSONPointer(steps: path.map { $0.intValue.map(String.init) ?? $0.stringValue })
      return FixtureError(Wording.printable("\(name()) is no \(type)\(path.isEmpty ? "" : " at \(pointer)"): \(cause)"))
    }
    do {
      return try decode(type, from: data)
    } catch DecodingError.keyNotFound(let key, let context) {
      throw error("it is missing.", at: context.codingPath + [key])
    } catch DecodingError.typeMismatch(_, let context), DecodingError.valueNotFound(_, let context) {
      throw error(context.debugDescription, at: context.codingPath)
    } catch DecodingError.dataCorrupted(let context) {
      _ = try JSONTree(data, name: name())
      throw error(context.debugDescription, at: context.codingPath)
    }
  }
}
