import Foundation
import LocalResourcesCore

extension FixtureRoot {
  /// A command line for this folder that can be pasted into a shell.
  package func command(_ words: String...) -> String {
    let here = FileManager.default.currentDirectoryPath + "/"
    let folder = path.hasPrefix(here) ? String(path.dropFirst(here.count)) : path
    let isDefault = folder == FixturePath.defaultRoot && Environment.process.fixturePaths.isEmpty
    return (["fixture-fetch"] + words + (isDefault ? [] : ["-d", folder])).map(Wording.shellWord).joined(separator: " ")
  }

  /// For the commands that do not start a folder.
  func requireExisting() throws {
    guard !exists else { return }
    throw FixtureError(
      "There is no fixture folder at \(Wording.printable(path)). Name one with -d, or start one with `\(command("add", "URL"))`."
    )
  }
}
