import Foundation
import LocalResources

@testable import FixtureTools

/// A dry run into a folder that is not there does everything but write.
func fuzz(_ input: Data) throws {
  let har = try HARFile(input, name: "input", folder: nil)
  var job = try HARImport(into: FixtureRoot(path: ".build/fuzz/absent"))
  job.isDryRun = true
  let rows = try job.run(har).rows
  expect(rows.count == har.entries.count, "every entry is reported")
  for row in rows {
    expect((row.file == nil) == (row.reason != nil), "an entry has a file, or a reason why not")
    expect(row.file.map(FixturePath.staysInside) ?? true, "a file is inside the folder")
  }
}
