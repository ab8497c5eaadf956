import Foundation

@testable import LocalResources
@testable import LocalResourcesCore
@testable import LocalResourcesServer

private let limits: ServerLimits = {
  var limits = ServerLimits()
  (limits.headSize, limits.bodySize) = (1024, 1024)
  return limits
}()

/// Offline and with no folder, so routing reaches neither a file nor a socket.
private let responder: Responder? = {
  guard let service = try? FixtureService(folders: [], mode: .offline, options: .init(ignoresModeVariable: true)),
    let url = URL(string: "http://127.0.0.1:1")
  else { return nil }
  service.stub("*", .json(["a": "https://example.com/a.png"]))
  let gateway = ServerGateway(service)
  return try? Responder(
    gateway: gateway, addresses: AddressBook(gateway: gateway, root: nil, fetched: [], port: 1),
    access: AccessPolicy(address: "127.0.0.1", allowedHosts: []), url: url,
    crossOrigin: CrossOriginPolicy(origins: ["http://localhost:2"]), rewritesLinks: true, onFailure: nil)
}()

func fuzz(_ input: Data) throws {
  let whole = parse(input, step: max(input.count, 1))
  expect(whole == parse(input, step: 1 + input.count % 7), "how the bytes are cut up makes no difference")
  guard let responder else { return expect(false, "the responder starts") }
  for case .success(.request(let request)) in whole {
    expect(request.body.count <= limits.bodySize, "a body keeps to the limit")
    let exchange = responder.exchange(for: request)
    defer { exchange.runner.end() }
    guard case .ready(let reply) = exchange.answer else { continue }
    let head = ReplyHead(exchange.finished(reply), to: request, date: "now").bytes
    let lines = head.split(separator: 0x0A, omittingEmptySubsequences: false).dropLast(2)
    expect(lines.allSatisfy { $0.count > 1 && $0.firstIndex(of: 0x0D) == $0.endIndex - 1 }, "a head cannot be split")
  }
}

private func parse(_ input: Data, step: Int) -> [Result<RequestParser.Event, LocalResourcesServer.Refusal>] {
  var parser = RequestParser(limits: limits)
  var events: [Result<RequestParser.Event, LocalResourcesServer.Refusal>] = []
  do {
    for start in stride(from: 0, to: input.count, by: step) {
      input.dropFirst(start).prefix(step).withUnsafeBytes { parser.append($0) }
      while let event = try parser.next() { events.append(.success(event)) }
    }
  } catch {
    events.append(.failure(error))
  }
  return events
}
