import Foundation
import LocalResourcesCore

/// Keeps the variables that a shell would fill apart from a `${` that it would pass on, until the list spells both.
enum PastedText {
  /// With each variable as `${NAME}`.
  static func unmarked(_ text: String) -> String {
    text.components(separatedBy: ShellText.variableMark).enumerated().map {
      $0.offset % 2 == 0 ? $0.element : "${\($0.element)}"
    }
    .joined()
  }

  static func url(_ text: String) -> String { unmarked(text.replacingAll("${", with: "$%7B")) }

  static func header(_ field: HTTPHeaders.Field) throws -> String {
    guard !Variables.occur(in: field.value) else { throw unspellable("header " + unmarked(field.name)) }
    return unmarked(field.name + ": " + field.value)
  }

  static func body(_ data: Data, type: String?) throws -> RequestBody {
    let body = try RequestBody(data)
    let hasVariables = data.range(of: Data(ShellText.variableMark.utf8)) != nil
    guard case .text(let text) = body else {
      guard !hasVariables else {
        throw UsageError("its body is not text, so it cannot hold a variable. Take that out.")
      }
      return body
    }
    guard Variables.occur(in: text) else { return .text(unmarked(text)) }
    if (try? JSONTree(data, name: "")) != nil {
      return .text(unmarked(text.replacingAll("${", with: #"\u0024{"#)))
    }
    if body.syntax(type: type) == .form && text.contains("=") { return .text(url(text)) }
    guard !hasVariables else { throw unspellable("body") }
    return .bytes(data)
  }

  private static func unspellable(_ place: String) -> UsageError {
    UsageError(
      "its \(place) has a ${ that a shell would send as it is, and the list would take for a variable. If it is "
        + "one, put it in double quotes. If not, take it out.")
  }
}
