import Foundation

/// How a request fits a ``RequestDescription``: what its slots stand for.
package struct Fit: Sendable {
  let skeleton: String
  /// Those that slots have matched. Of two fits, the one with fewer wins.
  private(set) var places: Set<String>
  private(set) var values: [String: BoundValue] = [:]
  /// Whether the names that its kind of request has brought in are to be forgotten first.
  var startsOver: Bool = false
  /// Whether a slot in braces has matched.
  package private(set) var hasSlots: Bool = false
  /// What `REDACTED` has matched.
  private var blanked: [(field: RequestText.Field, value: String)] = []
  /// The values that must stay apart, by their kind.
  private var distinct: Set<String> = []

  init(skeleton: String, places: Set<String>) {
    self.skeleton = skeleton
    self.places = places
  }

  package var names: some Collection<String> { values.keys }

  /// Returns why the field does not fit, if it does not. That may be empty.
  mutating func add(
    _ field: RequestText.Field, as pattern: ValuePattern, of sent: SentRequest, bindings: SlotBindings.State
  )
    -> String?
  {
    guard !pattern.slots.isEmpty else {
      return (field.kind, field.value) == (pattern.field.kind, pattern.field.value) ? nil : ""
    }
    guard let texts = pattern.values(in: field) else { return "" }
    for (slot, text) in zip(pattern.slots, texts) {
      let json = pattern.takesAnything ? sent.text?.json(of: field) : nil
      let value = BoundValue(text: field.kind == .container ? json ?? text : text, json: json)
      if case .secret = slot.kind { blanked.append((field, value.text)) } else { hasSlots = true }
      guard let name = slot.name else { continue }
      let objection =
        bindings.objection(to: value, as: name) ?? objection(to: value, as: name)
        ?? slot.objection(to: text, in: sent, bound: bindings.values[name])
      if let objection { return objection }
      values[name] = values[name] ?? value
    }
    if zip(pattern.slots, texts).allSatisfy({ $0.isCertain(of: $1) }) { places.remove(field.place) }
    return nil
  }

  /// Makes its names stand for their values from now on. False if another request has taken one of them since.
  package func take(in bindings: SlotBindings) -> Bool {
    bindings.state.withLock { state in
      if startsOver { state.forget(introducedBy: skeleton) }
      let lasting = values.filter { !SlotBindings.isLocal($0.key) }
      guard lasting.allSatisfy({ state.objection(to: $1, as: $0) == nil }) else { return false }
      for (name, value) in lasting { state.bind(name, to: value, introducedBy: skeleton) }
      return true
    }
  }

  /// The credentials in the request's URL and body: those that the description has blanked, and no others.
  func secrets(of key: RequestKey, rules: KeyRules) -> [SentSecret] {
    let named = (key.urlSecrets + key.body.secrets).filter { secret in
      blanked.contains { $0.value.holds(secret.value) || NameText.decoded($0.value).holds(secret.value) }
    }
    return named
      + blanked.compactMap { field, value in
        let isNamed = named.contains { !$0.value.isEmpty && value.holds($0.value) }
        guard !isNamed, [.open, .key].contains(rules.secrets.verdict(field.name)), !field.place.hasPrefix("header ")
        else { return nil }
        if field.isInPath || field.isInQuery {
          return SentSecret(inURL: value, parameter: field.isInPath ? nil : field.name)
        }
        return SentSecret(value, named: field.name, in: .body, secrets: rules.secrets)
      }
  }

  /// Within one request, a name has one value, and two that are made up stay two.
  private mutating func objection(to value: BoundValue, as name: String) -> String? {
    guard SlotKind(ofName: name) != .now else { return nil }
    let isNew = SlotKind(ofName: name) == .new
    let text = isNew ? value.text.lowercased() : value.text
    if let known = values[name]?.text {
      return (isNew ? known.lowercased() : known) == text ? nil : "that name has another value in this request"
    }
    let mustDiffer = isNew || SlotBindings.isLocal(name)
    return mustDiffer && !distinct.insert(name.prefix(4) + text).inserted ? "another name has that value" : nil
  }
}

extension TemplateValues {
  /// Lets a reply give back what the slots of this request, and of earlier ones, have stood for.
  package func give(_ fit: Fit?, bindings: SlotBindings) {
    named = bindings.state.current.values
    // A `new` keeps the letter case that it first had, and a look binds nothing.
    for (name, value) in fit?.values ?? [:] where named[name] == nil || SlotKind(ofName: name) != .new {
      named[name] = value
    }
  }
}
