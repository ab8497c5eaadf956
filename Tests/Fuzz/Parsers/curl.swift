import Foundation

@testable import FixtureTools
@testable import LocalResourcesCore

/// Every input is read as pasted curl commands, and made into lines of the list.
func fuzz(_ input: Data) throws {
  let commands = try CurlCommand.all(in: TextFile.decode(input, name: "input"), options: EntryOptions()) {
    Data($0.utf8)
  }
  var concealer = Concealer(rules: KeyRules())
  for entry in commands.flatMap(\.entries) {
    let listed = try ListedURL.concealing(entry, hosts: .none, with: &concealer)
    let again = try? URLList(text: listed.entry.text, name: "written").targets(rules: KeyRules())
    expect(again?.map(\.address.id) == [listed.address.id], "the line names the same request: \(listed.entry.text)")
    _ = try? listed.request(for: listed.address, environment: Environment([:]))
    _ = listed.address.isSafe
  }
}
