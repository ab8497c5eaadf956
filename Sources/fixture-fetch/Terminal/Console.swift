import Foundation
import LocalResources

/// Data goes to standard output, and everything else to standard error. No text can steer the terminal.
struct Console: Sendable {
  enum Colour: Int {
    case red = 31
    case green, yellow
  }

  /// Whether standard error is a terminal that can redraw a line.
  static let isInteractive: Bool = isatty(STDERR_FILENO) == 1 && Environment.process["TERM"] != "dumb"
  private static let usesColour: Bool = isInteractive && Environment.process["NO_COLOR"] == nil

  var isQuiet: Bool = false

  /// Data, with a line break after it. A reader that has gone, as `head` does, is no error.
  func output(_ text: String) throws { try write(Self.printable(text)) }

  func output(json value: some Encodable) throws {
    let encoder = JSONEncoder()
    encoder.outputFormatting = [.prettyPrinted, .sortedKeys, .withoutEscapingSlashes]
    var text = String.UnicodeScalarView()
    for scalar in String(decoding: try encoder.encode(value), as: UTF8.self).unicodeScalars {
      let mayStay = scalar.value < 0x7F || Wording.printable(String(scalar)) == String(scalar)
      if mayStay { text.append(scalar) } else { text += String(format: "\\u%04x", scalar.value).unicodeScalars }
    }
    try write(String(text))
  }

  /// A message that `--quiet` hides.
  func note(_ text: String, label: String? = nil, colour: Colour = .green) {
    if !isQuiet { say(text, label: label, colour: colour) }
  }

  func remark(_ text: String) { note(text, label: "note:", colour: .yellow) }

  func warn(_ text: String) { note(text, label: "warning:", colour: .yellow) }

  func error(_ text: String) { say(text, label: "error:", colour: .red) }

  /// Replaces the line that the cursor is on. The next message replaces it in turn.
  func status(_ text: String) {
    guard Self.isInteractive && !isQuiet else { return }
    var size = winsize()
    let width = ioctl(STDERR_FILENO, UInt(TIOCGWINSZ), &size) == 0 && size.ws_col > 0 ? Int(size.ws_col) : 80
    _ = Self.send("\r" + Wording.printable(text).prefix(width - 1) + "\u{1B}[K", to: STDERR_FILENO)
  }

  /// Rows with their cells lined up. A very long cell pushes only its own row.
  static func columns(_ rows: [[String]]) -> [String] {
    let widths = (rows.first ?? []).indices.map { column in
      rows.lazy.map { $0[column].count }.filter { $0 <= 72 }.max() ?? 0
    }
    return rows.map { row in
      zip(row.dropLast(), widths).map { $0 + String(repeating: " ", count: max($1 - $0.count, 0) + 2) }.joined()
        + (row.last ?? "")
    }
  }

  private func write(_ text: String) throws {
    guard !Self.send(text + "\n", to: STDOUT_FILENO), errno != EPIPE else { return }
    throw FixtureError(cannot: "write to", "standard output")
  }

  private func say(_ text: String, label: String?, colour: Colour) {
    let lead = label.map { (Self.usesColour ? "\u{1B}[\(colour.rawValue)m\($0)\u{1B}[0m" : $0) + " " } ?? ""
    _ = Self.send((Self.isInteractive ? "\r\u{1B}[K" : "") + lead + Self.printable(text) + "\n", to: STDERR_FILENO)
  }

  private static func printable(_ text: String) -> String {
    text.pieces(separatedBy: "\n").map(Wording.printable).joined(separator: "\n")
  }

  private static func send(_ text: String, to descriptor: Int32) -> Bool {
    text.withCString { start in
      var done = 0
      while done < text.utf8.count {
        let wrote = Foundation.write(descriptor, start + done, text.utf8.count - done)
        if wrote < 0 && errno != EINTR && errno != EAGAIN { return false }
        done += max(wrote, 0)
      }
      return true
    }
  }
}

enum ExitStatus: Int32 {
  case success = 0
  /// Also a difference that was looked for and found.
  case failure = 1
  case usage = 64
  case interrupted = 130
}

/// Says once, with a count, what holds for many things.
enum LikeMessages {
  static let exampleLimit: Int = 3

  /// In the order in which each message first comes.
  static func lines(_ remarks: [(subject: String, message: String)], noun: String, limit: Int = exampleLimit)
    -> [String]
  {
    var groups = Dictionary(grouping: remarks, by: \.message).mapValues { $0.map(\.subject) }
    return remarks.compactMap { subject, message in
      guard let subjects = groups.removeValue(forKey: message) else { return nil }
      guard subjects.count > 1 else { return "\(subject): \(message)" }
      return "\(Wording.counted(subjects.count, noun)): \(message)" + shortened(subjects, to: limit)
    }
  }

  /// Each on a line of its own, indented.
  static func shortened(_ lines: [String], to limit: Int) -> String {
    (lines.prefix(limit) + (lines.count > limit ? ["and \(lines.count - limit) more"] : [])).map { "\n  " + $0 }
      .joined()
  }
}
