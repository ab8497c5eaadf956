import Foundation
import LocalResources

/// Takes, as JSON, the orders that a Swift test gives its service. `ControlDescription` describes them.
final class ControlRoutes: Sendable {
  private struct Added {
    var lastID: Int = 0
    var stubs: [String: Registration] = [:]
    var faults: [Registration] = []
    var streams: [String: EventFeed] = [:]
    /// Those that a route has opened or named.
    var gates: Set<String> = []
    /// What to go back to, once a route has changed the scenario.
    var firstScenario: String??
  }

  private struct Row: Encodable {
    let method: String
    let url: String
    let status: Int?
    let outcome: String
    let tier: String?
    let file: String?
    let headers: [String: String]
    let body: String
  }

  private static let methods: [String: String] = [
    "openapi.json": "GET", "requests": "GET", "idle": "GET", "reset": "POST", "scenario": "PUT",
    "stubs": "POST", "stubs/": "DELETE", "faults": "POST", "gates/": "POST", "streams": "POST",
    "streams/": "POST",
  ]
  private static let faultKeys: [String] = ["delay", "error", "bandwidth", "interval", "cut", "gate"]
  private static let addedLimit: Int = 100_000
  private static let done: HTTPReply = .init(status: 204)

  private let gateway: ServerGateway
  private let added: Synchronized<Added> = .init(Added())

  init(gateway: ServerGateway) { self.gateway = gateway }

  /// - Parameter target: What follows `/~control/`.
  func reply(to request: IncomingRequest, at target: String) async -> HTTPReply {
    let (path, query) = target.cut(at: "?")
    let (first, name) = path.cut(at: "/")
    let route = first + (name == nil ? "" : "/")
    guard let method = Self.methods[route], name?.isEmpty != true else {
      return Self.reply(
        for: Refusal(404, "There is no such route. \(AddressBook.controlPath)/openapi.json describes them."))
    }
    guard request.method == method else {
      var reply = Self.reply(for: Refusal(405, "This route takes \(method)."))
      reply.headers["Allow"] = method
      return reply
    }
    do {
      return try await obey(route, name: NameText.decoded(name ?? ""), query: query ?? "", body: request.body)
    } catch {
      return Self.reply(for: error as? Refusal ?? Refusal(400, URLError(wrapping: error).message))
    }
  }

  static func reply(for refusal: Refusal) -> HTTPReply { json(["error": refusal.message], status: refusal.status) }

  private func obey(_ route: String, name: String, query: String, body: Data) async throws -> HTTPReply {
    switch route {
    case "openapi.json":
      return HTTPReply(
        status: 200, headers: ["Content-Type": "application/json"], body: .data(Data(ControlDescription.text.utf8)))
    case "requests":
      let patterns = try Self.parameters(in: query, names: ["pattern"])[0].map { RequestPattern($0) }
      return Self.json(gateway.service.journal.filter { patterns.allSatisfy($0.matches) }.map(row))
    case "idle": try await waitUntilIdle(query)
    case "reset": try reset()
    case "scenario": try setScenario(Order(body, keys: ["name"]))
    case "stubs":
      return Self.json(
        ["id": try addStub(Order(body, keys: ["pattern", "status", "headers", "json", "text", "file"]))], status: 201)
    case "stubs/":
      guard let stub = added.withLock({ $0.stubs.removeValue(forKey: name) }) else {
        throw Refusal(404, "No stub has that id.")
      }
      stub.remove()
    case "faults": try addFault(Order(body, keys: ["pattern", "times"] + Self.faultKeys))
    case "streams": return Self.json(["id": try addStream(Order(body, keys: ["pattern", "contentType"]))], status: 201)
    case "streams/": try feed(name, Order(body, keys: ["text", "event", "finish"]))
    default:
      try add { $0.gates.insert(name) }
      gateway.service.gate(named: name).open()
    }
    return Self.done
  }

  private func waitUntilIdle(_ query: String) async throws {
    let given = try Self.parameters(in: query, names: ["after", "timeout"])
    guard let seconds = Double(given[1].last ?? "10"), (0...600).contains(seconds) else {
      throw Refusal(400, "timeout must be from 0 to 600 seconds.")
    }
    do {
      try await gateway.service.idle(afterAll: given[0].map { RequestPattern($0) }, timeout: .seconds(seconds))
    } catch let error as FixtureError {
      throw Refusal(409, error.description)
    }
  }

  private func reset() throws {
    let old = added.withLock { added in
      defer { added = Added(lastID: added.lastID) }
      return added
    }
    // The latest first, which a table finds at once.
    for id in old.stubs.keys.compactMap({ Int($0) }).sorted(by: >) { old.stubs[String(id)]?.remove() }
    for fault in old.faults.reversed() { fault.remove() }
    for stream in old.streams.values {
      stream.registration.remove()
      stream.finish()
    }
    for name in old.gates {
      gateway.service.gate(named: name).open()
      gateway.forgetGate(named: name)
    }
    gateway.service.reset()
    if let scenario = old.firstScenario { try gateway.service.setScenario(scenario) }
  }

  private func setScenario(_ order: Order) throws {
    guard order.raw("name") != nil else { throw Refusal(400, "\"name\" is missing. Give a scenario's name, or null.") }
    let name: String? = try order.value("name", "a string or null")
    let before = gateway.scenario
    do { try gateway.service.setScenario(name) } catch let error as FixtureError {
      throw Refusal(404, error.description)
    }
    added.withLock { if $0.firstScenario == nil { $0.firstScenario = .some(before) } }
  }

  private func addStub(_ order: Order) throws -> String {
    let pattern = try order.pattern()
    let status: Int? = try order.value("status", "a whole number")
    let headers: [String: String]? = try order.value("headers", "an object of strings")
    guard (200...999).contains(status ?? 200), HTTPHeaders(headers ?? [:]).fields.allSatisfy(\.isValid) else {
      throw Refusal(400, "\"status\" must be from 200 to 999, and each of \"headers\" one line with a valid name.")
    }
    guard ["json", "text", "file"].count(where: { order.raw($0) != nil }) <= 1 else {
      throw Refusal(400, "Give only one of json, text and file.")
    }
    var reply: StubReply = .status(status ?? 200, headers: headers ?? [:])
    if let json = order.raw("json") {
      reply = .data(json, contentType: "application/json", status: status ?? 200, headers: headers ?? [:])
    } else if let text: String = try order.value("text", "a string") {
      reply = .text(text, status: status ?? 200, headers: headers ?? [:])
    } else if let file: String = try order.value("file", "a path in the fixture folder") {
      guard !file.pieces(separatedBy: "/").contains(where: { $0.hasPrefix(".") }) else {
        throw Refusal(400, "\"file\" must be a visible file inside the folder.")
      }
      _ = try gateway.store.file(at: file).files[0].load()
      reply = .file(file, status: status, headers: headers ?? [:])
    }
    return try add { added in
      added.lastID += 1
      added.stubs[String(added.lastID)] = gateway.service.stub(pattern, reply)
      return String(added.lastID)
    }
  }

  private func addStream(_ order: Order) throws -> String {
    let pattern = try order.pattern()
    let type: String = try order.value("contentType", "a string") ?? "text/event-stream"
    guard HTTPHeaders.Field("Content-Type", type).isValid else {
      throw Refusal(400, "\"contentType\" must be one line.")
    }
    return try add { added in
      added.lastID += 1
      added.streams[String(added.lastID)] = gateway.service.stream(pattern, contentType: type)
      return String(added.lastID)
    }
  }

  private func feed(_ id: String, _ order: Order) throws {
    guard let stream = added.withLock({ $0.streams[id] }) else { throw Refusal(404, "No stream has that id.") }
    let (text, event): (String?, String?) = (try order.value("text", "a string"), try order.value("event", "a string"))
    let finishes: Bool = try order.value("finish", "true or false") ?? false
    guard text != nil || finishes else { throw Refusal(400, "Give \"text\", or \"finish\": true.") }
    if let text { stream.send(text, event: event) }
    if finishes { stream.finish() }
  }

  private func addFault(_ order: Order) throws {
    let pattern = try order.pattern(default: "*")
    let times: Int? = try order.value("times", "a whole number")
    let lines: [HTTPHeaders.Field] = try Self.faultKeys.compactMap { key in
      let text: String? = try order.value(key, "a string, spelt as in a side file")
      return text.map { HTTPHeaders.Field("Fixture-" + key.capitalized, $0) }
    }
    guard times ?? 1 >= 1, !lines.isEmpty else {
      throw Refusal(
        400, "Give at least one of \(Self.faultKeys.joined(separator: ", ")), and \"times\" from 1 if at all.")
    }
    var script = ReplyScript()
    for line in lines { script.add(try ReplyScript(line: line)) }
    try add { added in
      added.gates.formUnion(script.gates.map(\.name))
      added.faults.append(gateway.inject(script, into: pattern, times: times))
    }
  }

  @discardableResult
  private func add<Value>(_ change: (inout Added) -> Value) throws -> Value {
    try added.withLock { added in
      guard added.stubs.count + added.faults.count + added.gates.count + added.streams.count < Self.addedLimit else {
        throw Refusal(409, "There are \(Self.addedLimit) stubs, faults and gates already. Reset first.")
      }
      return change(&added)
    }
  }

  private func row(_ entry: JournalEntry) -> Row {
    let (outcome, status): (String, Int?) =
      switch entry.outcome {
      case .loading: ("loading", nil)
      case .replied(let status): ("replied", status)
      case .missed: ("missed", nil)
      case .failed: ("failed", nil)
      }
    return Row(
      method: entry.key.method, url: entry.shownURL, status: status, outcome: outcome, tier: entry.tier?.rawValue,
      file: gateway.relativePath(of: entry), headers: entry.shownHeaders.joined, body: entry.shownBody)
  }

  /// The values of each name, in that order.
  private static func parameters(in query: String, names: [String]) throws -> [[String]] {
    let items = query.formFields
    guard items.allSatisfy({ names.contains($0.name) }) else {
      throw Refusal(400, "This route's parameters are \(names.joined(separator: ", ")).")
    }
    return names.map { name in items.filter { $0.name == name }.map(\.value) }
  }

  private static func json(_ value: some Encodable, status: Int = 200) -> HTTPReply {
    let encoder = JSONEncoder()
    encoder.outputFormatting = [.sortedKeys, .withoutEscapingSlashes]
    let headers: HTTPHeaders = ["Content-Type": "application/json", "X-Content-Type-Options": "nosniff"]
    return HTTPReply(status: status, headers: headers, body: .data((try? encoder.encode(value)) ?? Data()))
  }
}
