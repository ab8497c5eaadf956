import Foundation
import LocalResources

/// HTML in which every interpolated string is escaped, so that a file name or a URL cannot be anything but text.
struct Markup: ExpressibleByStringInterpolation {
  struct StringInterpolation: StringInterpolationProtocol {
    fileprivate var text: String = ""

    init(literalCapacity: Int, interpolationCount: Int) {}

    mutating func appendLiteral(_ literal: StaticString) { text += literal.description }

    mutating func appendInterpolation(_ markup: Markup?) { text += markup?.text ?? "" }

    mutating func appendInterpolation(_ pieces: [Markup]) { for piece in pieces { text += piece.text } }

    mutating func appendInterpolation(text plain: String) {
      for scalar in Wording.printable(plain).unicodeScalars {
        switch scalar {
        case "&", "<", ">", "\"", "'": text += "&#\(scalar.value);"
        default: text.unicodeScalars.append(scalar)
        }
      }
    }
  }

  let text: String

  init(stringLiteral literal: StaticString) { text = literal.description }

  init(stringInterpolation: StringInterpolation) { text = stringInterpolation.text }
}
