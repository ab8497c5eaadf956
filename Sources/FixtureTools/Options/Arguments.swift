import Foundation
import LocalResourcesCore

/// Words sorted into options and operands. It takes `--name value`, `--name=value`, `-n value`, `-nvalue`, `-ab` and `--`.
package struct Arguments: Sendable {
  package private(set) var operands: [String] = []
  private var given: [String: [String]] = [:]

  /// An error never quotes a value, which may be a secret.
  package init(_ words: [String], options: [Option]) throws {
    var rest: ArraySlice<String> = words[...]
    while let word = rest.popFirst() {
      if word == "--" {
        operands += rest
        break
      } else if word.hasPrefix("--") {
        let (name, value): (String, String?) = word.cut(at: "=")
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
    let doubled: String = "-" + word.cut(at: "=").head
    if options.contains(where: { $0.long == doubled }) { throw Self.unknown(word.cut(at: "=").head, among: options) }
    var letters: Substring = word.dropFirst()
    while let letter = letters.popFirst() {
      guard let option = options.first(where: { $0.short == letter }) else {
        throw Self.unknown("-\(letter)", among: options)
      }
      let isAttached: Bool = option.value != nil && !letters.isEmpty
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
    let shown: String = Wording.printable(String(name.prefix { !$0.isWhitespace }.prefix(40)))
    let names: [String] = options.map(\.long)
    if names.contains("--body"), name.hasPrefix("--data") || name == "--form" || name == "-F" {
      return UsageError("There is no option '\(shown)'. Send a body with --body, or paste a whole command into --curl.")
    }
    let guess: String? = names.first { name.count > 3 && $0.hasPrefix(name) } ?? Wording.closest(to: name, in: names)
    return UsageError("There is no option '\(shown)'." + (guess.map { " Did you mean '\($0)'?" } ?? ""))
  }
}
