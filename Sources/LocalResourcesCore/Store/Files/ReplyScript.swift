import Foundation

/// How a reply is to be delayed, paced or broken: what the `Fixture-*` lines of a side file say, or a `Fault` in code.
package struct ReplyScript: Sendable {
  package enum Cut: Sendable {
    case bytes(Int)
    case events(Int)
  }

  package var delay: Duration?
  package var hangs: Bool = false
  /// Each stands before the reply, or after so many of its events.
  package var gates: [(name: String, afterEvents: Int?)] = []
  package var error: URLError.Code?
  package var bytesPerSecond: Int?
  package var interval: Duration?
  package var cut: Cut?
  /// Whether the connection is held after the last byte.
  package var staysOpen: Bool = false

  package init() {}

  package init(_ configure: (inout ReplyScript) -> Void) { configure(&self) }

  package var shapesBody: Bool {
    bytesPerSecond != nil || interval != nil || cut != nil || staysOpen || gates.contains { $0.afterEvents != nil }
  }

  /// Whether the request ends, or waits for ever, with none of its reply.
  package var withholdsReply: Bool { hangs || (error != nil && cut == nil) }

  /// Waits add up. For the rest, `other` wins.
  package mutating func add(_ other: ReplyScript) {
    if let more = other.delay { delay = more + (delay ?? .zero) }
    hangs = hangs || other.hangs
    gates += other.gates
    error = other.error ?? error
    bytesPerSecond = other.bytesPerSecond ?? bytesPerSecond
    interval = other.interval ?? interval
    cut = other.cut ?? cut
    staysOpen = staysOpen || other.staysOpen
  }
}

extension ReplyScript {
  static let openLine: String = "Fixture-End: never"

  private static let scriptNames: [String] = [
    "Fixture-Delay", "Fixture-Interval", "Fixture-Error", "Fixture-Bandwidth", "Fixture-Cut", "Fixture-Gate",
    "Fixture-End", Conditions.headerName, Recipe.templateHeader, Recipe.patchHeader, SideFile.repeatHeader,
    SideFile.layoutHeader, SideFile.digestHeader,
  ]

  private static let errorNames: [String: URLError.Code] = [
    "offline": .notConnectedToInternet, "unknown": .unknown, "cancelled": .cancelled, "badURL": .badURL,
    "timedOut": .timedOut, "unsupportedURL": .unsupportedURL, "cannotFindHost": .cannotFindHost,
    "cannotConnectToHost": .cannotConnectToHost, "networkConnectionLost": .networkConnectionLost,
    "dnsLookupFailed": .dnsLookupFailed, "httpTooManyRedirects": .httpTooManyRedirects,
    "resourceUnavailable": .resourceUnavailable, "notConnectedToInternet": .notConnectedToInternet,
    "redirectToNonExistentLocation": .redirectToNonExistentLocation, "badServerResponse": .badServerResponse,
    "userCancelledAuthentication": .userCancelledAuthentication,
    "userAuthenticationRequired": .userAuthenticationRequired,
    "zeroByteResource": .zeroByteResource, "cannotDecodeRawData": .cannotDecodeRawData,
    "cannotDecodeContentData": .cannotDecodeContentData, "cannotParseResponse": .cannotParseResponse,
    "dataLengthExceedsMaximum": .dataLengthExceedsMaximum, "secureConnectionFailed": .secureConnectionFailed,
    "serverCertificateHasBadDate": .serverCertificateHasBadDate,
    "serverCertificateUntrusted": .serverCertificateUntrusted,
    "serverCertificateHasUnknownRoot": .serverCertificateHasUnknownRoot,
    "serverCertificateNotYetValid": .serverCertificateNotYetValid,
    "clientCertificateRejected": .clientCertificateRejected,
    "clientCertificateRequired": .clientCertificateRequired, "cannotLoadFromNetwork": .cannotLoadFromNetwork,
    "internationalRoamingOff": .internationalRoamingOff, "callIsActive": .callIsActive,
    "dataNotAllowed": .dataNotAllowed,
    "requestBodyStreamExhausted": .requestBodyStreamExhausted,
  ]

  private static let seconds: [String: Double] = ["ms": 0.001, "s": 1, "min": 60]
  private static let bytes: [String: Double] = [
    "b": 1, "byte": 1, "bytes": 1, "kb": 1e3, "mb": 1e6, "kib": 1024, "mib": 1_048_576,
  ]

  /// The line of a side file that replays a request's end. One that the caller gave up on never gets its reply.
  package static func line(for failure: URLError.Code) -> String {
    guard failure != .cancelled else { return "Fixture-Delay: forever" }
    return "Fixture-Error: " + (errorNames.filter { $0.value == failure }.keys.min() ?? String(failure.rawValue))
  }

  /// Reads a `Fixture-*` line of a side file.
  package init(line field: HTTPHeaders.Field) throws {
    let value = field.value.lowercased()
    func need<Value>(_ read: Value?, example: @autoclosure () -> String) throws -> Value {
      try Self.need(read, in: field, example: example())
    }
    self.init()
    switch field.name.lowercased() {
    case "fixture-delay" where value == "forever": hangs = true
    case "fixture-delay":
      delay = .seconds(try need(Self.amount(value, units: Self.seconds), example: "300ms, 1.5s or forever"))
    case "fixture-interval":
      interval = .seconds(try need(Self.amount(value, units: Self.seconds), example: "50ms or 1.5s"))
    case "fixture-bandwidth":
      let rate = value.hasSuffix("/s") ? Self.amount(String(value.dropLast(2)), units: Self.bytes) : nil
      bytesPerSecond = Int(try need(rate.flatMap { $0 >= 1 ? $0 : nil }, example: "50KB/s"))
    case "fixture-cut":
      let events: Cut? = Self.amount(value, units: ["event": 1, "events": 1]).map { .events(Int($0)) }
      let bytes: Cut? = Self.amount(value, units: Self.bytes).map { .bytes(Int($0)) }
      cut = try need(events ?? bytes, example: "100 bytes or 3 events")
    case "fixture-end": staysOpen = try need(value == "never" ? true : nil, example: "never")
    case "fixture-gate": gates = [try need(Self.gate(in: field.value), example: "a name, or `name after 2 events`")]
    case "fixture-error":
      let named = Self.errorNames.first { $0.key.equalsIgnoringCase(value) }?.value
      let numbered = Int(value).flatMap { $0 < 0 ? URLError.Code(rawValue: $0) : nil }
      var likely: String { Wording.closest(to: value, in: Self.errorNames.keys.sorted()) ?? "timedOut" }
      error = try need(named ?? numbered, example: "the name or number of a URLError code, such as \(likely)")
    default:
      throw FixtureError(
        "\(field.name) is unknown.\(Wording.suggestion(for: field.name, in: Self.scriptNames)) "
          + "There are \(Self.scriptNames.joined(separator: ", ")).")
    }
  }

  /// What was read from a line, or an error that shows how to write it.
  static func need<Value>(_ read: Value?, in field: HTTPHeaders.Field, example: @autoclosure () -> String) throws
    -> Value
  {
    guard let read else {
      throw FixtureError("\(field.name) cannot be '\(Wording.printable(field.value))'. Write \(example()).")
    }
    return read
  }

  private static func gate(in text: String) -> (name: String, afterEvents: Int?)? {
    let words = text.lowercased().split(whereSeparator: \.isWhitespace)
    guard words.count > 3, words[words.count - 3] == "after", words[words.count - 1].hasPrefix("event"),
      let end = text.range(of: "after", options: [.backwards, .caseInsensitive])?.lowerBound
    else { return text.isEmpty ? nil : (text, nil) }
    return String(words[words.count - 2]).wholeNumber.map { (String(text[..<end]).trimmed, $0) }
  }

  /// A number and a unit. The bound keeps later conversions from overflowing.
  private static func amount(_ text: String, units: [String: Double]) -> Double? {
    let digits: Substring = text.prefix { $0 == "." || ($0.isASCII && $0.isNumber) }
    guard let number = Double(digits), number < 1e9, let unit = units[String(text.dropFirst(digits.count)).trimmed]
    else {
      return nil
    }
    return number * unit
  }
}
