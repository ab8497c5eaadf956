import Foundation

/// A configuration can hold only classes, so each attachment gets a class of its own. That ties a session to its
/// service with no marker on the request.
enum Bindings {
  private enum Zero<Rest> {}
  private enum One<Rest> {}

  fileprivate static let routes: Locked<[ObjectIdentifier: Route]> = Locked([:])

  /// Classes are never freed, so neither is the route.
  static func newClass(for route: Route) -> AnyClass {
    routes.withLock { routes in
      let bound: AnyClass = spell(routes.count, after: Void.self)
      routes[ObjectIdentifier(bound)] = route
      return bound
    }
  }

  static func isBound(_ candidate: AnyClass) -> Bool { routes.withLock { $0[ObjectIdentifier(candidate)] != nil } }

  /// The runtime makes a new class for each generic argument, so a number is spelt as a type, in binary.
  private static func spell<Tag>(_ number: Int, after tag: Tag.Type) -> AnyClass {
    if number == 0 { return BoundProtocol<Tag>.self }
    return number % 2 == 0 ? spell(number / 2, after: Zero<Tag>.self) : spell(number / 2, after: One<Tag>.self)
  }
}

private final class BoundProtocol<Tag>: LocalFileURLProtocol {
  override class func currentRoute() -> Route? { Bindings.routes.withLock { $0[ObjectIdentifier(self)] } }
}
