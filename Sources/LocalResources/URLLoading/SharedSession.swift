import Foundation

/// Keeps a protocol class in `URLSession.shared` for as long as anyone needs it there.
enum SharedSession {
  private static let users: Locked<[ObjectIdentifier: Int]> = Locked([:])

  static func retain(_ type: LocalFileURLProtocol.Type) { change(type, by: 1) }

  static func release(_ type: LocalFileURLProtocol.Type) { change(type, by: -1) }

  private static func change(_ type: LocalFileURLProtocol.Type, by step: Int) {
    users.withLock { users in
      let before: Int = users[ObjectIdentifier(type)] ?? 0
      users[ObjectIdentifier(type)] = before + step
      guard before == 0 || before + step == 0 else { return }
      #if canImport(FoundationNetworking)
        LateRegistration.set(type, isRegistered: before == 0)
      #else
        if before == 0 { URLProtocol.registerClass(type) } else { URLProtocol.unregisterClass(type) }
      #endif
    }
  }
}
