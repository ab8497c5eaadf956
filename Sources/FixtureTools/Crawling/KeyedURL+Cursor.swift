import Foundation
import LocalResourcesCore

extension KeyedURL {
  /// This request with a cursor in it: in a JSON or form body if there is one, and else in the query.
  func filling(_ parameter: String, with cursor: JSONTree, rules: KeyRules) throws -> KeyedURL {
    func filled(query: String?) -> String {
      let others: [String] = (query?.pieces(separatedBy: "&") ?? []).filter {
        !$0.isEmpty && NameText.decoded($0.cut(at: "=").head) != parameter
      }
      return (others + [parameter.asURLComponent + "=" + (cursor.string ?? cursor.text).asURLComponent]).joined(
        separator: "&")
    }
    guard var changed = payload, let body = changed.body, case .text(let text) = body,
      case let syntax = body.syntax(type: changed.contentType), syntax == .json || syntax == .form
    else {
      var template = URLTemplate(url.absoluteString)
      template.query = filled(query: template.query)
      return try KeyedURL(URL(typed: template.text), payload: payload, rules: rules)
    }
    changed.body = .text(
      syntax == .form ? filled(query: text) : try Self.filling(parameter, inJSON: text, with: cursor))
    return try KeyedURL(url, payload: changed, rules: rules)
  }

  /// A plain name is a variable of a GraphQL request, and a top-level field of any other.
  private static func filling(_ parameter: String, inJSON text: String, with cursor: JSONTree) throws -> String {
    var json = try JSONTree(Data(text.utf8), name: "its cursor cannot be filled in. In the body")
    let isGraphQL: Bool = json["variables"] != nil || json["query"]?.string.map(GraphQLDocument.onlyReads) == true
    var pointer = JSONPointer(steps: (isGraphQL ? ["variables"] : []) + [parameter])
    if parameter.hasPrefix("/") {
      pointer = try JSONPointer(parameter)
    } else if isGraphQL && json["variables"] ?? .null == .null {
      try json.set(.object([]), at: JSONPointer(steps: ["variables"]), mayAdd: true)
    }
    // What a server sends must never name one of the user's variables.
    try json.set(.scalar(cursor.text.replacingAll("${", with: "\\u0024{")), at: pointer, mayAdd: true)
    return json.text
  }
}
