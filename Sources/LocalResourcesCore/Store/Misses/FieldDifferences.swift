import Foundation

/// Every field in which a request differs from a `.request` file, and the edit that would let it through.
struct FieldDifferences {
  private static let shownLimit: Int = 20
  private static let excerptLength: Int = 60

  private(set) var phrases: [String] = []
  /// The fields that differ in their values alone.
  private var varying: [RequestText.Field] = []

  init(from description: RequestDescription, to request: BlankedRequest, of sent: SentRequest) {
    let bindings = sent.bindings.state.current
    let stored = Dictionary(description.patterns.map { ($0.field.place, $0) }) { $1 }
    let compact = Dictionary((sent.text?.fields ?? []).map { ($0.place, $0) }) { $1 }
    var fit = Fit(skeleton: description.skeleton, places: description.mask)
    var settled: Set<String> = []
    /// What is inside a field that has been dealt with needs no word of its own.
    func isInsideSettled(_ place: String) -> Bool {
      let isInside = place.hasPrefix("/") && settled.contains(place.parentPath == "/" ? "" : place.parentPath)
      if isInside { settled.insert(place) }
      return isInside
    }
    for (field, shown) in zip(request.fields, request.values)
    where description.compares(field) && !isInsideSettled(field.place) {
      guard let pattern = stored[field.place] else {
        settled.insert(field.place)
        phrases.append("it lacks \(field.label)")
        continue
      }
      let objection = fit.add(compact[field.place] ?? field, as: pattern, of: sent, bindings: bindings)
      if objection != nil || pattern.takesAnything { settled.insert(field.place) }
      guard let objection else { continue }
      let (has, wanted) = Self.excerpts(pattern.field.spelling(of: pattern.text), field.spelling(of: shown))
      phrases.append("at \(field.label) it has \(has), not \(wanted)" + (objection.isEmpty ? "" : " (\(objection))"))
      if pattern.slots.isEmpty { varying.append(field) }
    }
    for field in description.patterns.map(\.field)
    where compact[field.place] == nil && description.compares(field) && !isInsideSettled(field.place) {
      settled.insert(field.place)
      phrases.append("it has \(field.label), and the request does not")
    }
  }

  /// - Parameter file: The name of the `.request` file.
  func explanation(editing file: String) -> [String] {
    let more = phrases.count > Self.shownLimit ? ["and \(phrases.count - Self.shownLimit) more"] : []
    let edits = varying.prefix(Self.shownLimit).map { field in
      let offset = Moment(field.value)?.offset(from: [Date()])
      let slot = offset.map { "now" + (Moment.word(for: $0).map { " " + $0 } ?? "") } ?? "any"
      return "{{\(slot)}} at \(field.label)"
    }
    let advice = edits.isEmpty ? [] : ["for what may vary, write \(edits.joined(separator: ", ")) in \(file)"]
    return Array(phrases.prefix(Self.shownLimit)) + more + advice
  }

  /// Of long values, the parts where they begin to differ.
  static func excerpts(_ left: String, _ right: String) -> (String, String) {
    let isLong = max(left.count, right.count) > excerptLength
    let start = isLong ? max(0, zip(left, right).prefix { $0 == $1 }.count - excerptLength / 3) : 0
    func excerpt(_ text: String) -> String {
      let rest = text.dropFirst(start)
      let part = (start > 0 ? "…" : "") + rest.prefix(excerptLength) + (rest.count > excerptLength ? "…" : "")
      return text.trimmed.isEmpty ? "nothing" : part.replacingAll("\n", with: " ").trimmed
    }
    return (excerpt(left), excerpt(right))
  }
}

extension RequestText.Field {
  fileprivate var label: String {
    place.isEmpty ? "a body of JSON" : isInPath ? place.replacingAll(" ", with: " segment ") : place
  }

  fileprivate func spelling(of value: String) -> String {
    switch kind {
    case .string: JSONScanner.quoted(value)
    case .container: value == "{" ? "an object" : value == "[" ? "an array" : value
    case .flag: "no value"
    case .escaped, .plain, .bare: value
    }
  }
}
