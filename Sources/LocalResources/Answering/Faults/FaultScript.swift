import Foundation

extension Fault {
  private static let scriptNames: [String] = [
    "Fixture-Delay", "Fixture-Interval", "Fixture-Error", "Fixture-Bandwidth", "Fixture-Cut", "Fixture-Gate",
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

  /// Reads a `Fixture-*` line of a side file.
  init(scriptLine field: HTTPHeaders.Field) throws {
    let value: String = field.value.lowercased()
    let fault: Fault?
    let example: String
    switch field.name.lowercased() {
    case "fixture-delay":
      fault = value == "forever" ? .hang : Self.amount(value, units: Self.seconds).map { .delay(.seconds($0)) }
      example = "300ms, 1.5s or forever"
    case "fixture-interval":
      fault = Self.amount(value, units: Self.seconds).map { .interval(.seconds($0)) }
      example = "50ms or 1.5s"
    case "fixture-bandwidth":
      let rate: Double? = value.hasSuffix("/s") ? Self.amount(String(value.dropLast(2)), units: Self.bytes) : nil
      fault = rate.flatMap { $0 >= 1 ? .bandwidth(bytesPerSecond: Int($0)) : nil }
      example = "50KB/s"
    case "fixture-cut":
      fault =
        Self.amount(value, units: ["event": 1, "events": 1]).map { .cut(afterEvents: Int($0)) }
        ?? Self.amount(value, units: Self.bytes).map { .cut(afterBytes: Int($0)) }
      example = "100 bytes or 3 events"
    case "fixture-gate":
      fault = value.isEmpty ? nil : Fault(gateNames: [field.value])
      example = "a name"
    case "fixture-error":
      let named: URLError.Code? = Self.errorNames.first { $0.key.equalsIgnoringCase(value) }?.value
      fault = (named ?? Int(value).flatMap { $0 < 0 ? URLError.Code(rawValue: $0) : nil }).map(Fault.error)
      let likely: String = Wording.closest(to: value, in: Self.errorNames.keys.sorted()) ?? "timedOut"
      example = "the name or number of a URLError code, such as \(likely)"
    default:
      throw FixtureError(
        "\(field.name) is unknown.\(Wording.suggestion(for: field.name, in: Self.scriptNames)) "
          + "There are \(Self.scriptNames.joined(separator: ", ")).")
    }
    guard let fault else {
      throw FixtureError("\(field.name) cannot be '\(Wording.printable(field.value))'. Write \(example).")
    }
    self = fault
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
