import FixtureTools
import Foundation
import LocalResources

extension Command {
  static let which: Command = .init(
    name: "which", summary: "Show which file answers a URL, or why none does", operands: "URL", operandCount: 1...1,
    options: [.method, .requestHeader, .body, .scenario, .json],
    examples: [
      ("which https://cdn.example.com/img/cat.png", "The file, and the tier that found it"),
      (#"which https://api.example.com/users -X POST --body '{"name":"A"}'"#, "For a method and a body"),
    ]
  ) { invocation in
    let arguments: Arguments = invocation.arguments
    let console: Console = invocation.console
    let fields: [HTTPHeaders.Field] = arguments.values(.requestHeader).compactMap(HTTPHeaders.Field.init(line:))
    guard fields.count == arguments.values(.requestHeader).count else { throw UsageError("-H takes 'Name: value'.") }
    let request = HTTPRequest(
      method: arguments.value(.method)?.uppercased() ?? (arguments.has(.body) ? "POST" : "GET"),
      url: try URL(typed: arguments.operands[0]), headers: HTTPHeaders(fields),
      body: Data((arguments.value(.body) ?? "").utf8))
    let found = try Resolution(of: request, roots: invocation.roots, scenario: arguments.value(.scenario))
    if arguments.has(.json) {
      try console.output(json: found)
    } else if let miss = found.miss {
      console.error(miss)
      if request.body.first == .atSign { console.note("--body is the text itself. For a file, write \"$(cat FILE)\".") }
    } else {
      if !found.files.isEmpty {
        try console.output((found.files + found.under).map(Wording.printable).joined(separator: "\n"))
      }
      var facts: [String?] = [found.tier.map { $0 + " tier" }] + found.features.map(\.rawValue)
      facts += [found.status.map { "status \($0)" }, found.location.map { "leads to " + $0 } ?? found.contentType]
      console.note(facts.compactMap { $0 }.joined(separator: ", "))
    }
    return found.miss == nil ? .success : .failure
  }
}

extension Option {
  fileprivate static let method: Option = .init("method", short: "X", value: "METHOD", "The method (GET)")
  fileprivate static let requestHeader: Option = .init("header", short: "H", value: "HEADER", "A request header")
  fileprivate static let body: Option = .init("body", value: "TEXT", "The request body")
}
