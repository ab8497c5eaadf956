import FixtureTools
import Foundation
import LocalResources

extension Command {
  static let list: Command = .init(
    name: "list", summary: "Show the fixtures in the folder", options: [.unused, .usage, .json],
    examples: [
      ("list", "Each file, its size, and what it answers"),
      ("list --unused --usage used.log", "What no test asked for, after a run with FIXTURES_USAGE=used.log"),
    ]
  ) { invocation in
    let arguments = invocation.arguments
    let console = invocation.console
    let log = arguments.value(.usage) ?? (arguments.has(.unused) ? Environment.process[UsageLog.variable] : nil)
    guard log != nil || !arguments.has(.unused) else {
      throw UsageError("--unused needs the log of a test run. Set \(UsageLog.variable) for both, or give --usage FILE.")
    }
    let items = try Inventory.items(in: invocation.root, unusedIn: log)
    if arguments.has(.json) {
      try console.output(json: items)
    } else if !items.isEmpty {
      let rows = items.map { item in
        let features = item.features.isEmpty ? nil : "(\(item.features.map(\.rawValue).joined(separator: ", ")))"
        let request = [item.method, item.url ?? "(by name)", item.body.map(Wording.printable), features].compactMap {
          $0
        }.joined(separator: " ")
        return [Wording.printable(item.file), ByteCount.text(item.size), item.locked ? "locked" : "-", request]
      }
      try console.output(Console.columns(rows).joined(separator: "\n"))
    }
    let size = ByteCount.text(items.reduce(0) { $0 + $1.size })
    console.note("\(Wording.counted(items.count, log == nil ? "fixture" : "unused fixture")), \(size)")
    return .success
  }
}

extension Option {
  fileprivate static let unused: Option = .init("unused", "Show only the fixtures that no test asked for")
  fileprivate static let usage: Option = .init("usage", value: "FILE", "The log for --unused (FIXTURES_USAGE)")
}

extension Command {
  static let which: Command = .init(
    name: "which", summary: "Show which file answers a URL, or why none does", operands: "URL", operandCount: 1...1,
    options: [.method, .requestHeader, .body, .scenario, .json],
    examples: [
      ("which https://cdn.example.com/img/cat.png", "The file, and the tier that found it"),
      (#"which https://api.example.com/users -X POST --body '{"name":"A"}'"#, "For a method and a body"),
    ]
  ) { invocation in
    let arguments = invocation.arguments
    let console = invocation.console
    let fields = arguments.values(.requestHeader).compactMap(HTTPHeaders.Field.init(line:))
    guard fields.count == arguments.values(.requestHeader).count else { throw UsageError("-H takes 'Name: value'.") }
    let request = HTTPRequest(
      method: arguments.value(.method)?.uppercased() ?? (arguments.has(.body) ? "POST" : "GET"),
      url: try URL(typed: arguments.operands[0]), headers: HTTPHeaders(fields),
      body: Data((arguments.value(.body) ?? "").utf8))
    let found = try Answered(of: request, roots: invocation.roots, scenario: arguments.value(.scenario))
    if arguments.has(.json) {
      try console.output(json: found)
    } else if let miss = found.miss {
      console.error(miss)
      if request.body.first == .atSign { console.note("--body is the text itself. For a file, write \"$(cat FILE)\".") }
    } else {
      if !found.files.isEmpty {
        try console.output((found.files + found.under).map(Wording.printable).joined(separator: "\n"))
      }
      var facts = [found.tier.map { $0 + " tier" }] + found.features.map(\.rawValue)
      facts += [found.status.map { "status \($0)" }, found.location.map { "leads to " + $0 } ?? found.contentType]
      console.note(facts.compactMap { $0 }.joined(separator: ", "))
    }
    return found.miss == nil ? .success : .failure
  }
}

/// Which files answer a request, or why none does.
private struct Answered: Encodable {
  let request: String
  var tier: String?
  /// More than one for a sequence.
  var files: [String] = []
  /// The files under a patch, from the top down.
  var under: [String] = []
  var features: [Feature] = []
  var status: Int?
  var contentType: String?
  var location: String?
  var miss: String?

  init(of request: HTTPRequest, roots: [FixtureRoot], scenario: String?) throws {
    let options = FixtureOptions(scenario: scenario, ignoresModeVariable: true)
    let gateway = ServerGateway(try FixtureService(mode: .offline, options: options) { _ in roots })
    self.request = try RequestKey(request, rules: gateway.store.rules).description
    do {
      let found = try gateway.look(at: request)
      tier = found.tier.rawValue
      files = found.matches.first?.files.map(\.path) ?? []
      under = found.matches.dropFirst().map { $0.files[0].path }
      features = found.features
      status = found.reply.status
      contentType = found.reply.headers["Content-Type"]
      location = found.reply.headers["Location"].map(gateway.store.rules.secrets.redact(link:))
    } catch let error as URLError where error.isFixtureMiss {
      miss = error.message
    }
  }
}

extension Option {
  fileprivate static let method: Option = .init("method", short: "X", value: "METHOD", "The method (GET)")
  fileprivate static let requestHeader: Option = .init("header", short: "H", value: "HEADER", "A request header")
  fileprivate static let body: Option = .init("body", value: "TEXT", "The request body")
}
