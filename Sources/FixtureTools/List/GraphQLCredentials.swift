import Foundation
import LocalResourcesCore

/// Finds a credential that GraphQL passes under a harmless name, as in `login(password: $p)`. Its value is part of the
/// request's key, so no variable of the list can stand for it.
enum GraphQLCredentials {
  /// - Parameter entry: With its other secrets concealed.
  static func refuse(in entry: ListEntry, contentType: String?, secrets: Secrets) throws {
    var forms = [try Variables.blanked(URLTemplate(entry.url).query ?? "")]
    if let body = entry.options.body {
      let data = try body.filled(type: contentType)
      if let json = try? JSONTree(data, name: "") {
        let operations: [JSONTree] = if case .array(let batch) = json { batch } else { [json] }
        for operation in operations {
          try refuse(query: operation["query"]?.string, variables: operation["variables"], secrets: secrets)
        }
      } else {
        forms.append(String(decoding: data, as: UTF8.self))
      }
    }
    for form in forms where form.holds("query=") {
      let items = form.formFields
      func value(_ name: String) -> String? { items.first { $0.name == name }?.value }
      try refuse(query: value("query"), variables: value("variables").map { JSONTree(string: $0) }, secrets: secrets)
    }
  }

  /// - Parameter variables: An object, or its text as a string.
  private static func refuse(query: String?, variables: JSONTree?, secrets: Secrets) throws {
    guard let query, query.contains("$") else { return }
    let values = variables?.string.flatMap { try? JSONTree(Data($0.utf8), name: "") } ?? variables
    let defaults = try pairs(#"\$(\w++)\s*+:[\s\w\[\]!]*+=\s*+"([^"]++)"#, in: query)
    for (argument, name) in try pairs(#"\b(\w++)\s*+:[\s\[]*+\$(\w++)"#, in: query) {
      guard secrets.isSecret(field: argument), !secrets.isKept(name) else { continue }
      let hasDefault = defaults.contains { $0.0 == name && $0.1 != Secrets.placeholder }
      guard hasDefault || isOpen(values?[name]) else { continue }
      let mend =
        hasDefault
        ? "Move its default value to \"variables\", and name it like the argument"
        : "List \"\(name)\" under \"redact\" in \(FixturePath.configuration)"
      throw UsageError(
        "The GraphQL variable $\(name) holds a credential, since it is passed to \(argument). \(mend); or if it is "
          + "none, list \"\(name)\" under \"keep\".")
    }
  }

  private static func isOpen(_ value: JSONTree?) -> Bool {
    if case .array(let elements) = value { return elements.contains { isOpen($0) } }
    guard case .scalar(let text) = value else { return false }
    return !["null", "true", "false", "0", "\"\""].contains(text) && !text.contains(Secrets.placeholder)
  }

  private static func pairs(_ pattern: String, in query: String) throws -> [(String, String)] {
    let text = NSString(string: query)
    let whole = NSRange(location: 0, length: text.length)
    return try NSRegularExpression(pattern: pattern).matches(in: query, range: whole).map {
      (text.substring(with: $0.range(at: 1)), text.substring(with: $0.range(at: 2)))
    }
  }
}
