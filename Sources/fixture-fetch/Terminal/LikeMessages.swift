import LocalResources

/// Says once, with a count, what holds for many things.
enum LikeMessages {
  static let exampleLimit: Int = 3

  /// In the order in which each message first comes.
  static func lines(_ remarks: [(subject: String, message: String)], noun: String, limit: Int = exampleLimit)
    -> [String]
  {
    var groups: [String: [String]] = Dictionary(grouping: remarks, by: \.message).mapValues { $0.map(\.subject) }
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
