import Foundation

/// The ways in which common encoders of URLs, JSON and XML write a value.
enum Escapings {
  private static let unreserved: CharacterSet = .alphanumerics.union(["-", "_", ".", "~"])
  private static let entities: [Unicode.Scalar: String] = ["&": "&amp;", "<": "&lt;", ">": "&gt;"]

  static func of(_ value: String) -> [String] {
    guard !value.utf8.allSatisfy({ $0.isLetterOrDigit || "-_.~".utf8.contains($0) }) else { return [] }
    let inURL = value.addingPercentEncoding(withAllowedCharacters: unreserved) ?? value
    let inLowerCase = inURL.pieces(separatedBy: "%").enumerated().map { index, piece in
      index == 0 ? piece : "%" + piece.prefix(2).lowercased() + piece.dropFirst(2)
    }
    let inXML = value.unicodeScalars.map { entities[$0] ?? String($0) }.joined()
    let inJSON = json(value) { _ in false }
    let inASCII = json(value) { $0 > 127 }
    return [
      inURL, inLowerCase.joined(), inURL.replacingAll("%20", with: "+"), inURL.replacingAll("%2F", with: "/"),
      inXML, inXML.replacingAll("\"", with: "&quot;"),
      inJSON, inASCII, json(inJSON) { _ in false },
      value.replacingAll("/", with: "\\/"), inJSON.replacingAll("/", with: "\\/"),
      inASCII.replacingAll("/", with: "\\/"),
      // As Go, Gson and .NET write it.
      json(value) { "<>&".utf16.contains($0) }, json(value) { "<>&='".utf16.contains($0) },
      json(value, format: "\\u%04X") { $0 > 127 || "<>&'\"+`".utf16.contains($0) },
    ]
  }

  private static func json(_ value: String, format: String = "\\u%04x", isNumbered: (UInt16) -> Bool) -> String {
    value.unicodeScalars.map { scalar in
      let numbered = scalar.utf16.filter(isNumbered).map { String(format: format, $0) }.joined()
      return numbered.isEmpty ? (scalar == "\"" || scalar == "\\" ? "\\" : "") + String(scalar) : numbered
    }.joined()
  }
}
