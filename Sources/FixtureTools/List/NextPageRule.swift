import LocalResourcesCore

/// `--next POINTER[=PARAMETER]`: where a page has the next one's URL, or a cursor and what that fills.
struct NextPageRule: Sendable, Equatable, CustomStringConvertible {
  let pointer: JSONPointer
  let parameter: String?

  init(_ text: String) throws {
    let (place, parameter): (String, String?) = text.cut(at: "=")
    guard parameter != "" else { throw UsageError("--next needs a parameter after its =, as in '/meta/cursor=after'.") }
    pointer = try JSONPointer(place, for: .next)
    self.parameter = parameter
  }

  var description: String { pointer.description + (parameter.map { "=" + $0 } ?? "") }
}
