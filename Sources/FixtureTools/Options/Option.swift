import Foundation
import LocalResourcesCore

/// One option, as the command line and the lines of `fixtures.txt` take it. Help and completions are made from it too.
package struct Option: Sendable {
  /// Without the dashes.
  package let name: String
  package let short: Character?
  /// What help calls the value; nil for a flag. Shells complete `FILE` and `DIR`.
  package let value: String?
  package let help: String

  package init(_ name: String, short: Character? = nil, value: String? = nil, _ help: String) {
    self.name = name
    self.short = short
    self.value = value
    self.help = help
  }

  package var long: String { "--" + name }
}

/// Words that were put together wrongly.
package struct UsageError: Error, CustomStringConvertible {
  package let description: String

  package init(_ description: String) { self.description = description }
}

/// Sizes as people write them: `500k`, `20MB`, `1.5 GiB`.
package enum ByteCount {
  private static let units: [String] = ["B", "kB", "MB", "GB", "TB"]

  static func parse(_ text: String) -> Int? {
    let digits: Substring = text.prefix { $0.isASCII && ($0.isNumber || $0 == ".") }
    var unit = String(text.dropFirst(digits.count)).trimmed.lowercased()
    if unit.hasSuffix("b") { unit.removeLast() }
    let isBinary: Bool = unit.count == 2 && unit.hasSuffix("i")
    if isBinary { unit.removeLast() }
    guard let number = Double(digits), let power = ["", "k", "m", "g", "t"].firstIndex(of: unit) else { return nil }
    let bytes: Double = (number * pow(isBinary ? 1024 : 1000, Double(power))).rounded()
    return bytes >= 1 && bytes <= 1e15 ? Int(bytes) : nil
  }

  package static func text(_ bytes: Int) -> String {
    var number = Double(bytes)
    var power = 0
    while number >= 999.95 && power < units.count - 1 {
      number = number / 1000
      power = power + 1
    }
    let tenths = Int((number * 10).rounded())
    return power == 0 ? "\(bytes) B" : "\(tenths / 10).\(tenths % 10) \(units[power])"
  }
}
