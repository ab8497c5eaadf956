import Foundation
import LocalResourcesCore
import LocalResourcesLinks

extension URL {
  /// A URL as a person gave it. The error shows it without its secrets.
  package init(typed text: String) throws {
    guard let url = URL(link: text) else {
      // A password with a raw `/`, `?` or `#` in it is what makes such a URL unreadable, and is not found as a secret.
      let bare = text.replacingOccurrences(
        of: #"(?s)^((?:\w++://)?+)[^/:]*+:(?!\d++/).*@"#, with: "$1", options: .regularExpression)
      let shown = Wording.printable(String(KeyRules().secrets.redact(link: "://" + bare).dropFirst(3).prefix(200)))
      let fix = text.contains("://") ? "Check its scheme, host and port." : "Start it with https://."
      throw UsageError("'\(shown)' is not an http or https URL of up to \(URL.linkLimit) bytes. \(fix)")
    }
    self = url
  }
}
