import FixtureTools
import Foundation
import LocalResources
import TestSupport
import Testing

/// A project folder in which the built command runs. Its fixtures are in `Fixtures/`.
struct Workspace {
  static let command = Project.product("fixture-fetch")

  let scratch: Scratch
  var root: FixtureRoot { FixtureRoot(path: scratch.path + "/Fixtures") }

  /// - Parameter files: Contents by path in the fixture folder.
  init(_ files: [String: String] = [:]) throws {
    scratch = try Scratch(Dictionary(uniqueKeysWithValues: files.map { ("Fixtures/" + $0.key, $0.value) }))
  }

  func start(_ words: [String], environment: [String: String] = [:], input: String = "") throws -> Subprocess {
    try Subprocess([Self.command] + words, in: scratch.url, environment: environment, input: input)
  }

  /// Runs the command, and checks its exit status.
  @discardableResult
  func run(
    _ words: String..., more: [String] = [], status: Int32 = 0, environment: [String: String] = [:], input: String = "",
    sourceLocation: SourceLocation = #_sourceLocation
  ) async throws -> Subprocess.Output {
    let output = try await start(words + more, environment: environment, input: input).wait()
    #expect(output.status == status, "\(words): \(output.err)", sourceLocation: sourceLocation)
    return output
  }

  /// Runs a shell script with none of the user's git settings.
  func git(_ script: String) async throws {
    var environment = ["GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_SYSTEM": "/dev/null"]
    for role in ["AUTHOR", "COMMITTER"] {
      environment.merge(["GIT_\(role)_NAME": "t", "GIT_\(role)_EMAIL": "t@a.test"]) { $1 }
    }
    let output = try await Subprocess.run(["sh", "-ec", script], in: scratch.url, environment: environment)
    try #require(output.status == 0, "\(output.out)\(output.err)")
  }

  /// What git would check out if the fetched files were ignored.
  func clone() throws -> Workspace {
    try Workspace(["fixtures.txt": text("fixtures.txt"), "fixtures.lock": text("fixtures.lock")])
  }

  /// Everything in the fixture folder, hidden files too.
  var files: [String] { scratch.files.filter { $0.hasPrefix("Fixtures/") }.map { String($0.dropFirst(9)) } }

  /// The bodies and side files, without their host folders.
  var fixtures: [String] {
    files.filter { $0 != ".gitattributes" && !FixturePath.isControlFile($0) }
      .map { $0.hasPrefix(".") ? $0 : $0.cut(at: "/").tail ?? $0 }.sorted()
  }

  /// The path of the fixture that ends in `name`, from the project folder.
  func path(_ name: String) -> String { "Fixtures/" + (files.first { $0.hasSuffix("/" + name) } ?? name) }
  func text(_ name: String) throws -> String { try scratch.text(path(name)) }
  func data(_ name: String) throws -> Data { try scratch.data(path(name)) }
  func write(_ name: String, _ text: String) throws { try scratch.write(path(name), text) }
  func remove(_ name: String) throws { try scratch.remove(path(name)) }
}

extension Subprocess.Output {
  var json: Any? { try? JSONSerialization.jsonObject(with: Data(out.utf8)) }

  /// The `url` of each element of an array in what `--json` printed.
  func urls(under key: String) -> [String]? {
    ((json as? [String: Any])?[key] as? [[String: Any]])?.compactMap { $0["url"] as? String }
  }
}
