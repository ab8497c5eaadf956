import Foundation

@testable import FixtureTools
@testable import LocalResourcesCore

/// The first line is a line of the list, and the rest is the reply to it.
func fuzz(_ input: Data) throws {
  let (line, body) = splitFirstLine(input)
  guard let listed = try URLList(text: line, name: "input").targets(rules: KeyRules()).first else { return }
  let next = NextPage(after: body, headers: [:], at: listed.address, rule: listed.options.next, isFirst: true)
  if case .cursor(let cursor) = next {
    _ = try? listed.address.filling(listed.options.next?.parameter ?? "", with: cursor, rules: KeyRules())
  }
  guard let layout = JSONLayout(listed.options) else { return }
  let stored = try layout.apply(to: body, locked: nil)
  _ = JSONChanges.lines(from: Data(line.utf8), to: body, layout: layout)
  var notes = LockNotes()
  notes.volatileValues = stored.values
  expect(LockNotes(words: notes.words) == notes, "the lock keeps the volatile values")
  expect((try? layout.apply(to: stored.body, locked: nil).body) == stored.body, "laying out again changes nothing")
}
