import Foundation
import LocalResources
import LocalResourcesNetwork

/// Decides what a request means, and asks the service's pipeline.
final class Responder: Sendable {
  private enum Destination {
    case remote(Origin, path: String, isProxied: Bool)
    case index(path: String)
    case control(target: String)
    case relayed(HTTPRequest)
    case direct(HTTPReply)
  }

  /// A path that names no host is asked of this one, which lets loose files and stubs answer it.
  private static let nameless: Origin? = Origin(folderName: "localhost")

  /// A larger body takes long enough to digest that other clients would notice.
  private static let promptBodyLimit: Int = 64 << 10

  let crossOrigin: CrossOriginPolicy
  private let onFailure: (@Sendable (String) -> Void)?
  private let gateway: ServerGateway
  private let addresses: AddressBook
  private let access: AccessPolicy
  private let control: ControlRoutes
  /// The server's own pages and orders, which are nothing that the service is loading.
  private let ownRequests: RunningRequests = .init()
  private let rewritesLinks: Bool
  private let url: URL
  let scriptedSockets: ScriptedSockets = .init()
  private let socketCount: Synchronized<Int> = .init(0)

  init(
    gateway: ServerGateway, addresses: AddressBook, access: AccessPolicy, url: URL, crossOrigin: CrossOriginPolicy,
    rewritesLinks: Bool, onFailure: (@Sendable (String) -> Void)?
  ) {
    self.gateway = gateway
    self.addresses = addresses
    self.access = access
    control = ControlRoutes(gateway: gateway)
    self.url = url
    self.crossOrigin = crossOrigin
    self.rewritesLinks = rewritesLinks
    self.onFailure = onFailure
  }

  func exchange(for request: IncomingRequest) -> Exchange {
    func own(_ answer: Answer, kind: Exchange.Kind = .plain) -> Exchange {
      let runner = RequestRunner(method: request.method, url: url, running: ownRequests)
      return Exchange(request: request, runner: runner, answer: answer, responder: self, kind: kind)
    }
    func passed(as kind: Exchange.Kind, to runner: RequestRunner, _ ask: @escaping @Sendable () -> Answer) -> Exchange {
      let answer = request.body.count <= Self.promptBodyLimit ? ask() : .pending { try await ask().reply() }
      return Exchange(request: request, runner: runner, answer: answer, responder: self, kind: kind)
    }
    switch route(request) {
    case .direct(let reply): return own(.ready(reply))
    case .control(let target):
      return own(.pending { [control] in await control.reply(to: request, at: target) }, kind: .control)
    case .index(let path):
      return own(.pending { [self] in try IndexRoutes(gateway: gateway, addresses: addresses).reply(at: path) })
    case .relayed(let hop):
      let runner = gateway.runner(method: hop.method, url: hop.url)
      return passed(as: .relayed, to: runner) { [gateway] in
        gateway.answer(hop, in: runner, mayFetch: true).then { .ready(Relay.wrap($0)) }
      }
    case .remote(let origin, let path, let isProxied):
      // The URL is built from the origin that was checked, so that no other reading of the target can reach the network.
      guard let remote = URL(string: origin.description + path) else {
        return own(.ready(Refusal(400, "The path and its host folder make no URL.").reply))
      }
      guard !Handshake.isAsked(by: request) else {
        let busy = Refusal(503, "Too many WebSockets are open. Close some.").reply
        return own(.ready(Handshake.objection(to: request, crossOrigin: crossOrigin) ?? busy))
      }
      let runner = gateway.runner(method: request.method, url: remote)
      return passed(as: isProxied ? .proxied : .plain, to: runner) {
        self.ask(request, at: remote, of: origin, isProxied: isProxied, in: runner)
      }
    }
  }

  /// Takes the connection over, if the request is for a WebSocket that may open. Otherwise it is to be refused as any is.
  func opensSocket(for incoming: IncomingRequest, on socket: Socket, watches: Watches, limit: Int) -> Bool {
    guard Handshake.isAsked(by: incoming), Handshake.objection(to: incoming, crossOrigin: crossOrigin) == nil,
      case .remote(let origin, let path, let isProxied) = route(incoming),
      let remote = URL(string: origin.description + path),
      socketCount.current < limit
    else { return false }
    socketCount.withLock { $0 += 1 }
    let (request, rewriter) = prepare(incoming, at: remote, of: origin, isProxied: isProxied)
    let surroundings = SocketCall.Surroundings(
      gateway: gateway, scripted: scriptedSockets, watches: watches, refusal: { [self] in reply(for: $0, at: remote) },
      localize: { rewriter?.rewritingHeaders(of: $0) ?? $0 }, onFailure: onFailure ?? { _ in })
    let seat = Registration { [socketCount] in socketCount.withLock { $0 -= 1 } }
    SocketCall(incoming, as: request, from: socket, seat: seat, in: surroundings).start(
      mayFetch: mayFetch(from: origin))
    return true
  }

  /// What to send in place of a reply. If its body is a stream, the connection is to break before that body.
  func reply(for error: URLError, at remote: URL) -> HTTPReply {
    guard error.userInfo[NSLocalizedDescriptionKey] != nil else {
      // A scripted fault. Clients silently repeat a request that got no byte back, which would hide it.
      let headers: HTTPHeaders = ["Content-Length": "1", "Fixture-Error": String(error.code.rawValue)]
      return HTTPReply(status: 502, headers: headers, body: .stream(ReplyBody.data(Data()).pieces()))
    }
    // The client gets the rest of a miss, and so does the index page.
    onFailure?(error.isFixtureMiss ? error.message.cut(at: "\n").head : error.message)
    let status: Int =
      switch error.problem {
      case .miss: 404
      case .badFixture, .stray: 500
      case nil: error.code == .badURL ? 400 : 502
      }
    return Refusal(status, error.message + (status == 404 ? advice(onMissing: remote) : "")).reply
  }

  /// The lines to add to a miss, where the server itself may be its cause.
  private func advice(onMissing remote: URL) -> String {
    if addresses.root == nil && Origin(remote) == Self.nameless {
      return "\nThe path names no host. Ask for /<host>/<path>, or give the server an origin (--origin)."
    }
    return gateway.service.mode == .offline
      ? "" : "\nThe server fetches only from the origins that it was given (--fetch)."
  }

  private func route(_ request: IncomingRequest) -> Destination {
    guard request.method != "CONNECT" else {
      let advice = "Ask the proxy for the http:// URL, or ask \(url)/<host>/<path> with no proxy."
      return .direct(Refusal(501, "This server opens no tunnels, so it cannot be a proxy for https. " + advice).reply)
    }
    if access.challenges(request) { return .direct(access.challenge(request)) }
    if !request.target.hasPrefix(AddressBook.controlPath + "/"), let reply = crossOrigin.preflight(request) {
      return .direct(reply)
    }
    guard request.target.utf8.first == .slash else {
      guard let (origin, path) = AddressBook.split(request.target) else {
        return .direct(Refusal(400, "Ask for a path, or for a whole http or https URL.").reply)
      }
      return addresses.isOwn(origin) ? route(path: path, request) : .remote(origin, path: path, isProxied: true)
    }
    guard request.headers["Host"].map(access.admits(hostHeader:)) ?? true else {
      return .direct(
        Refusal(
          403,
          "The Host header names another server. Use \(url), use that as a proxy, or admit the name with --allow-host."
        ).reply)
    }
    return route(path: request.target, request)
  }

  private func route(path: String, _ request: IncomingRequest) -> Destination {
    if let (origin, rest) = addresses.remote(at: path) {
      guard rest.utf8.first == .slash else { return redirect(to: addresses.prefix(of: origin) + "/" + rest) }
      return .remote(origin, path: rest, isProxied: false)
    }
    let bare = path.cut(at: "?").head
    if (bare + "/").hasPrefix(AddressBook.indexPath + "/") { return .index(path: path) }
    if (bare + "/").hasPrefix(AddressBook.controlPath + "/") { return route(order: path, request) }
    if let root = addresses.root { return .remote(root, path: path, isProxied: false) }
    guard bare != "/", let nameless = Self.nameless else { return .index(path: path) }
    // A script builds `/api/feed` at run time, where no rewriting can reach. The page that it runs in tells the host.
    if rewritesLinks, let origin = originOfPage(thatSent: request) {
      return redirect(to: addresses.prefix(of: origin) + path)
    }
    return .remote(nameless, path: path, isProxied: false)
  }

  private func originOfPage(thatSent request: IncomingRequest) -> Origin? {
    guard let page = request.headers["Referer"].flatMap(AddressBook.split) else { return nil }
    let asked = request.headers["Host"].flatMap { Origin(isSecure: false, authority: $0) }
    return addresses.isOwn(page.origin) || page.origin == asked ? addresses.remote(at: page.path)?.origin : nil
  }

  private func route(order path: String, _ request: IncomingRequest) -> Destination {
    guard !AccessPolicy.isFromAnotherOrigin(request) else {
      return .direct(ControlRoutes.reply(for: Refusal(403, "A page from another origin cannot give orders.")))
    }
    guard path == Relay.path else { return .control(target: String(path.dropFirst(AddressBook.controlPath.count + 1))) }
    guard access.hasToken(request), let hop = Relay.request(headers: request.headers, body: request.body) else {
      return .direct(
        Refusal(403, "This route is for connectToTest(). Launch the app with this server's `environment`.").reply)
    }
    return .relayed(hop)
  }

  private func redirect(to path: String) -> Destination { .direct(HTTPReply(status: 307, headers: ["Location": path])) }

  private func ask(
    _ incoming: IncomingRequest, at remote: URL, of origin: Origin, isProxied: Bool, in runner: RequestRunner
  ) -> Answer {
    let (request, rewriter) = prepare(incoming, at: remote, of: origin, isProxied: isProxied)
    return gateway.answer(request, in: runner, mayFetch: mayFetch(from: origin)) { reply, isFetched in
      guard let rewriter else { return reply.showingEdits }
      return isFetched ? rewriter.rewrite(fetched: reply) : try rewriter.rewrite(stored: reply.showingEdits)
    }
  }

  private func mayFetch(from origin: Origin) -> Bool {
    gateway.service.mode != .offline && addresses.fetched.contains(origin)
  }

  /// The request as the service is to see it, and what changes the links in its reply, if they are to change.
  private func prepare(_ incoming: IncomingRequest, at remote: URL, of origin: Origin, isProxied: Bool) -> (
    HTTPRequest, LinkRewriter?
  ) {
    let host = incoming.target.utf8.first == .slash ? incoming.headers["Host"] : nil
    let server = host.map { "http://" + $0 } ?? url.absoluteString
    var request = HTTPRequest(method: incoming.method, url: remote, headers: incoming.headers, body: incoming.body)
    if !isProxied { LinkRestorer(addresses: addresses, server: server).restore(&request, beyondHeaders: rewritesLinks) }
    let dropped = incoming.connectionOptions + ["Host", "Expect"]
    request.headers.fields.removeAll {
      dropped.contains(where: $0.name.equalsIgnoringCase) || ReplyHead.isHopField($0.name)
    }
    access.removeToken(from: &request.headers)
    let rewriter = LinkRewriter(
      addresses: addresses, server: server, url: remote, origin: origin, isProxied: isProxied, onGap: onFailure)
    return (request, rewritesLinks ? rewriter : nil)
  }
}

extension HTTPReply {
  /// Stored validators would go on saying "not modified" after the file is edited, so the file's own then replace them.
  fileprivate var showingEdits: HTTPReply {
    guard let fileTag else { return self }
    var reply = self
    if fileTag.isEdited() {
      reply.headers["ETag"] = fileTag.text
      reply.headers["Last-Modified"] = nil
    } else if !fileTag.showsEveryEdit {
      reply.headers["Cache-Control"] = "no-store"
    }
    return reply
  }
}
