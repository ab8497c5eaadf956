import Foundation

extension JSONTree {
  /// What a literal of mixed types holds. Keys are sorted, and dates are ISO 8601.
  package init(encoding value: Any?) throws {
    try self.init(encoding: value) { try JSONEncoder.sorting(dates: .iso8601).encode($0) }
  }

  /// - Parameter encode: Is given each value that is no dictionary or array.
  init(encoding value: Any?, by encode: (any Encodable) throws -> Data) throws {
    switch value {
    case nil, is NSNull: self = .null
    case let members as [String: Any?]:
      self = .object(
        try members.sorted { $0.key < $1.key }.map { Member($0.key, try JSONTree(encoding: $0.value, by: encode)) })
    case let elements as [Any?]: self = .array(try elements.map { try JSONTree(encoding: $0, by: encode) })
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
