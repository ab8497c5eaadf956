import Foundation
import LocalResourcesCore
import LocalResourcesLinks

extension URL {
  /// A URL as a person gave it. The error shows it without its secrets.
  package init(typed text: String) throws {
    guard let url = URL(link: text) else {
      let shown: String = Wording.printable(
        String(KeyRules().secrets.redact(link: "://" + text).dropFirst(3).prefix(200)))
      let fix: String = text.contains("://") ? "Check its scheme, host and port." : "Start it with https://."
      throw UsageError("'\(shown)' is not an http or https URL of up to \(URL.linkLimit) bytes. \(fix)")
    }
    self = url
  }
}
