import Foundation
import LocalResources
import LocalResourcesLinks

@testable import FixtureTools
@testable import LocalResourcesCore

/// Every input is read as `fixtures.lock` and as `fixtures.txt`.
func fuzz(_ input: Data) throws {
  let text = try TextFile.decode(input, name: "input")
  _ = try? Lockfile(LockfileText(text, name: "input"), rules: KeyRules())
  let list = try URLList(text: text, name: "input")
  for entry in list.entries {
    guard let url = URL(link: entry.url).flatMap(NormalizedURL.init) else { continue }
    _ = entry.options.filter.objection(to: url)
  }
  _ = try? list.targets(rules: KeyRules())
  let again = try? URLList(text: list.text(replacing: [:], adding: []), name: "written")
  expect(again?.entries == list.entries, "a list that is saved unchanged means the same")
}
