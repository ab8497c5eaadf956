import Foundation

/// A configuration can hold only classes, so each attachment gets a class of its own. That ties a session to its
/// service with no marker on the request.
enum Bindings {
  private enum Zero<Rest> {}
  private enum One<Rest> {}

  private struct Binding {
    /// A class is never freed, so it holds its service only where the session cannot.
    var owner: PipelineClient?
    let session: KnownSession?
    let route: @Sendable (URLRequest) throws -> ServiceRoute?
  }

  private static let bindings: Synchronized<[ObjectIdentifier: Binding]> = .init([:])

  static func attach(
    _ service: PipelineClient, to configuration: URLSessionConfiguration,
    isKnown: Bool = !Platform.showsProtocolItsSession,
    route: @escaping @Sendable (PipelineClient) -> ServiceRoute = { ServiceRoute($0) }
  ) {
    #if canImport(FoundationNetworking)
      // Foundation never reads this dictionary on Linux, and every copy of the configuration keeps it.
      var carrier = configuration.connectionProxyDictionary ?? [:]
      carrier["LocalResources"] = service
      configuration.connectionProxyDictionary = carrier
      let owner: PipelineClient? = nil
    #else
      let owner: PipelineClient? = service
    #endif
    bind(configuration, owner: owner, isKnown: isKnown) { [weak service] request in
      guard let service else {
        throw FixtureError(
          "The FixtureService of this session has been released. Keep it, or call attach(to:) last, on the "
            + "configuration that the session is made from.")
      }
      return route(service).unlessPassingThrough(request)
    }
  }

  /// Puts a new class first in the configuration, in place of any that was bound before.
  static func bind(
    _ configuration: URLSessionConfiguration, owner: PipelineClient? = nil, isKnown: Bool = true,
    route: @escaping @Sendable (URLRequest) throws -> ServiceRoute?
  ) {
    let binding = Binding(owner: owner, session: isKnown ? KnownSession(configuration) : nil, route: route)
    bindings.withLock { bindings in
      let bound: AnyClass = spell(bindings.count, after: Void.self)
      let others = (configuration.protocolClasses ?? []).filter { bindings[ObjectIdentifier($0)] == nil }
      bindings[ObjectIdentifier(bound)] = binding
      configuration.protocolClasses = [bound] + others
    }
  }

  /// For a session whose configuration nobody else has: its service may go when it does.
  static func handOver(to session: URLSession) {
    #if canImport(ObjectiveC)
      guard let bound = session.configuration.protocolClasses?.first else { return }
      let owner: PipelineClient? = bindings.withLock { $0[ObjectIdentifier(bound)]?.owner.take() }
      objc_setAssociatedObject(session, Unmanaged.passUnretained(bindings).toOpaque(), owner, .OBJC_ASSOCIATION_RETAIN)
    #endif
  }

  /// The runtime makes a new class for each generic argument, so a number is spelt as a type, in binary.
  private static func spell<Tag>(_ number: Int, after tag: Tag.Type) -> AnyClass {
    if number == 0 { return BoundProtocol<Tag>.self }
    return number % 2 == 0 ? spell(number / 2, after: Zero<Tag>.self) : spell(number / 2, after: One<Tag>.self)
  }

  private final class BoundProtocol<Tag>: LocalFileURLProtocol {
    private static var binding: Binding? { bindings.withLock { $0[ObjectIdentifier(self)] } }

    override class var knownSession: KnownSession? { binding?.session }

    override class func route(for request: URLRequest) throws -> ServiceRoute? { try binding?.route(request) }
  }
}
