import Foundation
import LocalResourcesOpenAPI
import TestSupport

/// Reading a description of 3 MB, verifying 1,000 fixtures by it, and a sweep.
func measureOpenAPI() async throws {
  let folder = try Scratch(["api.json": description(typeCount: 560)])
  let path: String = folder.path + "/api.json"
  try check(FileStamp(path: path)?.size ?? 0 >= 3_000_000, "the description is too small")
  let fields: String = (0..<40).map { #""field\#($0)": "one""# }.joined(separator: ", ")
  let list: String = "[" + Array(repeating: "{\(fields)}", count: 3).joined(separator: ",") + "]"
  for number in 0..<1000 { try folder.write("Fixtures/a.test/things\(number % 500)/\(number)~GET.json", list) }
  let reading: Double = try await time { _ = try APIDescription.at(path) }
  report("Reading 3 MB of OpenAPI, against 2 s", ours: reading / 1000, baseline: 2000, target: 1, unit: "ms")
  let verifying: Double = try await time {
    let run = try await Subprocess.run([Project.product("fixture-fetch"), "verify", "--openapi", path], in: folder.url)
    try check(run.status == 0 && run.err.holds("500 of 560"), run.err)
  }
  report(
    "Verifying 1,000 fixtures, less that", ours: (verifying - reading) / 1000, baseline: 2000, target: 1, unit: "ms")

  let fixtures = try FixtureService(folder: folder.url.appendingPathComponent("Fixtures"), mode: .offline)
  let session: URLSession = fixtures.session()
  var runs: Int = 0
  let request: Work = { _ = try await session.data(from: url("https://a.test/things1/1")) }
  // Each run prints a line, which costs the same wherever it goes.
  let (terminal, sink): (Int32, Int32) = (dup(2), open(folder.path + "/log", O_WRONLY | O_CREAT, 0o600))
  dup2(sink, 2)
  defer { dup2(terminal, 2) }
  let sweep: Work = {
    runs = 0
    _ = try await fixtures.sweep(openAPI: URL(fileURLWithPath: path)) {
      runs += 1
      try await request()
    }
  }
  try await sweep()
  try await compare("A sweep of \(runs) runs, against their requests", target: 2, batch: 1, ours: sweep) {
    for _ in 0..<runs { try await request() }
  }
}

private func description(typeCount: Int) -> String {
  let field: String =
    #"{"type": "string", "nullable": true, "enum": ["one", "two"], "description": "What it says of the thing, in a few words."}"#
  let fields: String = (0..<40).map { #""field\#($0)": \#(field)"# }.joined(separator: ",\n")
  let schemas: [String] = (0..<typeCount).map { #""Thing\#($0)": {"type": "object", "properties": {\#(fields)}}"# }
  let paths: [String] = (0..<typeCount).map { number in
    let schema: String = ##"{"type": "array", "items": {"$ref": "#/components/schemas/Thing\##(number)"}}"##
    return
      #""/things\#(number)/{id}": {"get": {"responses": {"200": {"content": {"application/json": {"schema": \#(schema)}}}}}}"#
  }
  return """
    {"openapi": "3.0.3", "paths": {\(paths.joined(separator: ",\n"))},
     "components": {"schemas": {\(schemas.joined(separator: ",\n"))}}}
    """
}
