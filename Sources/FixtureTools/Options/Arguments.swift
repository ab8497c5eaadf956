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
    let isBinary = unit.count == 2 && unit.hasSuffix("i")
    if isBinary { unit.removeLast() }
    guard let number = Double(digits), let power = ["", "k", "m", "g", "t"].firstIndex(of: unit) else { return nil }
    let bytes = (number * pow(isBinary ? 1024 : 1000, Double(power))).rounded()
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

/// Words sorted into options and operands. It takes `--name value`, `--name=value`, `-n value`, `-nvalue`, `-ab` and `--`.
package struct Arguments: Sendable {
  package private(set) var operands: [String] = []
  private var given: [String: [String]] = [:]

  /// An error never quotes a value, which may be a secret.
  package init(_ words: [String], options: [Option]) throws {
    var rest = words[...]
    while let word = rest.popFirst() {
      if word == "--" {
        operands += rest
        break
      } else if word.hasPrefix("--") {
        let (name, value) = word.cut(at: "=")
        guard let option = options.first(where: { $0.long == name }) else { throw Self.unknown(name, among: options) }
        try take(option, value: value, from: &rest)
      } else if word.hasPrefix("-") && word != "-" {
        try takeShort(word, options: options, from: &rest)
      } else {
        operands.append(word)
      }
    }
  }

  package func has(_ option: Option) -> Bool { given[option.name] != nil }

  /// The last one given.
  package func value(_ option: Option) -> String? { given[option.name]?.last }

  package func values(_ option: Option) -> [String] { given[option.name] ?? [] }

  package func number(_ option: Option, in range: ClosedRange<Int>) throws -> Int? {
    guard let text = value(option) else { return nil }
    guard let number = text.wholeNumber, range.contains(number) else {
      throw UsageError("\(option.long) takes a whole number from \(range.lowerBound) to \(range.upperBound).")
    }
    return number
  }

  func size(_ option: Option) throws -> Int? {
    guard let text = value(option) else { return nil }
    guard let size = ByteCount.parse(text) else {
      throw UsageError("\(option.long) takes a size such as 500kB, 20MB or 2GiB.")
    }
    return size
  }

  private mutating func takeShort(_ word: String, options: [Option], from rest: inout ArraySlice<String>) throws {
    let doubled = "-" + word.cut(at: "=").head
    if options.contains(where: { $0.long == doubled }) { throw Self.unknown(word.cut(at: "=").head, among: options) }
    var letters: Substring = word.dropFirst()
    while let letter = letters.popFirst() {
      guard let option = options.first(where: { $0.short == letter }) else {
        throw Self.unknown("-\(letter)", among: options)
      }
      let isAttached = option.value != nil && !letters.isEmpty
      try take(option, value: isAttached ? String(letters.drop { $0 == "=" }) : nil, from: &rest)
      if isAttached { return }
    }
  }

  private mutating func take(_ option: Option, value: String?, from rest: inout ArraySlice<String>) throws {
    guard let kind = option.value else {
      guard value == nil else { throw UsageError("\(option.long) takes no value.") }
      given[option.name] = []
      return
    }
    guard let value = value ?? (rest.first?.hasPrefix("--") == true ? nil : rest.popFirst()), !value.isEmpty else {
      throw UsageError("\(option.long) needs a value: \(option.long) \(kind).")
    }
    given[option.name, default: []].append(value)
  }

  private static func unknown(_ name: String, among options: [Option]) -> UsageError {
    let shown = Wording.printable(String(name.prefix { !$0.isWhitespace }.prefix(40)))
    let names = options.map(\.long)
    if names.contains("--body"), name.hasPrefix("--data") || name == "--form" || name == "-F" {
      return UsageError("There is no option '\(shown)'. Send a body with --body, or paste a whole command into --curl.")
    }
    let guess = names.first { name.count > 3 && $0.hasPrefix(name) } ?? Wording.closest(to: name, in: names)
    return UsageError("There is no option '\(shown)'." + (guess.map { " Did you mean '\($0)'?" } ?? ""))
  }
}
