// Usage: InventingApps FOLDER record|offline. It is a program of its own, so that replay can have another clock and zone.
import Foundation
import LocalResources
import TestSupport

let folder = URL(fileURLWithPath: CommandLine.arguments[1])
let mode: FixtureMode = CommandLine.arguments[2] == "record" ? .record : .offline
var (replies, misses) = (0, 0)

for seed in 0..<UInt64(20) {
  let model = NoteServer()
  var options = FixtureOptions(ignoresModeVariable: true)
  options.transport = FakeTransport(NoteServer().respond)
  options.test = TestIdentity(id: "app\(seed)", filter: "") { "app\(seed)" }
  let fixtures = try FixtureService(folder: folder, mode: mode, options: options)
  var app = App(seed: seed)
  for _ in 0..<12 {
    let steps = app.nextSteps()
    for mutant in steps.flatMap(\.mutants) where mode == .offline {
      let error = await thrown(URLError.self) { try await fixtures.data(for: mutant) }
      if error?.isFixtureMiss == true { misses += 1 } else { print("app \(seed): no miss for \(mutant)") }
    }
    replies += try await withThrowingTaskGroup(of: Int.self) { group in
      for step in steps {
        group.addTask {
          let expected = model.respond(to: try HTTPRequest(step.request))
          let (data, response) = try await fixtures.data(for: step.request)
          let location = response.value(forHTTPHeaderField: "Content-Location")
          if try data == expected.body.stored() && location == expected.headers["Content-Location"] { return 1 }
          print("app \(seed): \(step.request) got \(data.text)")
          return 0
        }
      }
      var count = 0
      for try await right in group { count += right }
      return count
    }
  }
  try fixtures.endTest(passed: true)
}
print("\(replies) right replies, \(misses) mutants missed")
