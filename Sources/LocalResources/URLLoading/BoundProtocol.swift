import Foundation

/// A configuration can hold only classes, so each attachment gets a class of its own. That ties a session to its
/// service with no marker on the request.
enum Bindings {
  private enum Zero<Rest> {}
  private enum One<Rest> {}

  /// A class is never freed, so it holds its service weakly. The session keeps the service alive.
  private struct Binding {
    weak var service: PipelineClient?
    /// Where the session cannot.
    var owner: PipelineClient?
    let route: @Sendable (PipelineClient) -> ServiceRoute
  }

  private static let bindings: Synchronized<[ObjectIdentifier: Binding]> = .init([:])

  static func attach(
    _ service: PipelineClient, to configuration: URLSessionConfiguration,
    route: @escaping @Sendable (PipelineClient) -> ServiceRoute = { ServiceRoute($0) }
  ) {
    #if canImport(FoundationNetworking)
      // Foundation never reads this dictionary on Linux, and every copy of the configuration keeps it.
      var carrier: [AnyHashable: Any] = configuration.connectionProxyDictionary ?? [:]
      carrier["LocalResources"] = service
      configuration.connectionProxyDictionary = carrier
      let binding = Binding(service: service, route: route)
    #else
      let binding = Binding(service: service, owner: service) { service in
        var known: ServiceRoute = route(service)
        known.configuration = configuration
        return known
      }
    #endif
    bindings.withLock { bindings in
      let bound: AnyClass = spell(bindings.count, after: Void.self)
      let others: [AnyClass] = (configuration.protocolClasses ?? []).filter { bindings[ObjectIdentifier($0)] == nil }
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

  fileprivate static func route(of bound: AnyClass) throws -> ServiceRoute {
    guard let binding = bindings.withLock({ $0[ObjectIdentifier(bound)] }), let service = binding.service else {
      throw FixtureError(
        "The FixtureService of this session has been released. Keep it, or call attach(to:) last, on the configuration "
          + "that the session is made from.")
    }
    var route: ServiceRoute = binding.route(service)
    route.catchesAll = false
    return route
  }

  /// The runtime makes a new class for each generic argument, so a number is spelt as a type, in binary.
  private static func spell<Tag>(_ number: Int, after tag: Tag.Type) -> AnyClass {
    if number == 0 { return BoundProtocol<Tag>.self }
    return number % 2 == 0 ? spell(number / 2, after: Zero<Tag>.self) : spell(number / 2, after: One<Tag>.self)
  }
}

private final class BoundProtocol<Tag>: LocalFileURLProtocol {
  override class func currentRoute() throws -> ServiceRoute? { try Bindings.route(of: self) }
}
