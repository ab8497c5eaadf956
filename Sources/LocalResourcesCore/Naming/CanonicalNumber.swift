import Foundation

/// One spelling for each JSON number.
enum CanonicalNumber {
  /// The exact decimal value, so that `1.0` is `1` and no digit of a 20-digit identifier is lost.
  static func spelling(of literal: String) -> String {
    let isNegative: Bool = literal.hasPrefix("-")
    let (mantissa, power): (String, String?) = String(literal.dropFirst(isNegative ? 1 : 0)).lowercased().cut(at: "e")
    let (whole, fraction): (String, String?) = mantissa.cut(at: ".")
    guard let stated = Int32(power ?? "0") else { return literal }
    var digits: Substring = (whole + (fraction ?? "")).drop { $0 == "0" }
    var exponent = Int(stated) - (fraction?.utf8.count ?? 0)
    while digits.last == "0" {
      digits.removeLast()
      exponent += 1
    }
    guard !digits.isEmpty else { return "0" }
    let sign: String = isNegative ? "-" : ""
    if exponent >= 0 && exponent <= 40 { return sign + digits + String(repeating: "0", count: exponent) }
    if exponent < 0 && -exponent < digits.count {
      return sign + digits.dropLast(-exponent) + "." + digits.suffix(-exponent)
    }
    return "\(sign)\(digits)e\(exponent)"
  }
}
