import Foundation
import LocalResourcesCore

extension HTTPCookie {
  private static let longestLife: TimeInterval = 400 * 24 * 3600
  private static let months: [String] = "jan feb mar apr may jun jul aug sep oct nov dec".pieces(separatedBy: " ")

  /// Reads one `Set-Cookie` by RFC 6265, sections 5.2 and 5.3, which Foundation on Linux does not. Nil if it is refused.
  static func reading(_ line: String, from url: URL) -> HTTPCookie? {
    let parts = line.pieces(separatedBy: ";").map { $0.cut(at: "=") }
    guard let host = url.host?.lowercased(), let value = parts[0].tail, !parts[0].head.trimmed.isEmpty else {
      return nil
    }
    let folder = url.cookiePath.pieces(separatedBy: "/").dropLast().joined(separator: "/")
    var (domain, path, expiry, lifeEnd): (String?, String?, Date?, Date?)
    var properties: [HTTPCookiePropertyKey: Any] = [.name: parts[0].head.trimmed, .value: value.trimmed]
    for (name, spaced) in parts.dropFirst() {
      let text = spaced?.trimmed ?? ""
      switch name.trimmed.lowercased() {
      case "expires": expiry = date(in: text) ?? expiry
      case "max-age": lifeEnd = end(afterSeconds: text) ?? lifeEnd
      case "domain" where !text.isEmpty: domain = String(text.dropFirst(text.hasPrefix(".") ? 1 : 0)).lowercased()
      case "path": path = text.hasPrefix("/") ? String(escapingNonASCII: Array(text.utf8)) : nil
      case "secure": properties[.secure] = "TRUE"
      case "httponly": properties[HTTPCookiePropertyKey("HttpOnly")] = "TRUE"
      case "samesite": properties[HTTPCookiePropertyKey("SameSite")] = text.lowercased()
      default: break
      }
    }
    let isAddress = host.holds(":") || host.consists(of: "0123456789.")
    if let domain, !domain.isEmpty, domain != host {
      guard !isAddress, domain.holds("."), host.hasSuffix("." + domain) else { return nil }
    }
    properties[.domain] = domain.flatMap { $0.holds(".") && !isAddress ? "." + $0 : nil } ?? host
    properties[.path] = path ?? (folder.isEmpty ? "/" : folder)
    properties[.expires] = lifeEnd ?? expiry
    return HTTPCookie(properties: properties)
  }

  private static func end(afterSeconds text: String) -> Date? {
    let digits = text.dropFirst(text.hasPrefix("-") ? 1 : 0)
    guard String(digits).consists(of: "0123456789"), let seconds = Double(text) else { return nil }
    return seconds > 0 ? Date() + min(seconds, longestLife) : Date(timeIntervalSince1970: 0)
  }

  /// Section 5.1.1: each word is the first part of a date that it can be.
  private static func date(in text: String) -> Date? {
    var time: [Int]?
    var (day, month, year): (Int?, Int?, Int?)
    for word in text.lowercased().utf8.split(whereSeparator: { !$0.isLetterOrDigit && $0 != .colon }) {
      let digits = word.split(separator: .colon, omittingEmptySubsequences: false).map { $0.prefix { $0.isDigit } }
      let numbers = digits.map { Int(String(decoding: $0, as: UTF8.self)) ?? 0 }
      if time == nil, digits.count >= 3, digits.prefix(3).allSatisfy({ (1...2).contains($0.count) }) {
        time = numbers
      } else if day == nil, (1...2).contains(digits[0].count) {
        day = numbers[0]
      } else if month == nil, let index = months.firstIndex(where: { word.starts(with: $0.utf8) }) {
        month = index + 1
      } else if year == nil, (2...4).contains(digits[0].count) {
        year = numbers[0] + (numbers[0] < 70 ? 2000 : numbers[0] < 100 ? 1900 : 0)
      }
    }
    guard let time, let day, let month, let year, year > 1600 else { return nil }
    let parts = DateComponents(
      calendar: Calendar(identifier: .gregorian), timeZone: .gmt, year: year, month: month, day: day, hour: time[0],
      minute: time[1], second: time[2])
    return parts.isValidDate ? parts.date : nil
  }
}

extension URL {
  var cookiePath: String {
    let path = URLComponents(url: self, resolvingAgainstBaseURL: true)?.percentEncodedPath ?? ""
    return path.isEmpty ? "/" : path
  }
}
