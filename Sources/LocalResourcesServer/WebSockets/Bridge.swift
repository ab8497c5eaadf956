import Foundation
import LocalResources
import LocalResourcesSockets

/// Passes messages between a client and a real server. To the recorder it is the body of a reply: the lines of a `.ws`
/// file. A stream has one reader, which is all that guards ``written``.
final class Bridge: BodyStream, @unchecked Sendable {
  private struct Arrival {
    let message: SocketMessage
    let isFromClient: Bool
    let time: Date = .init()
    /// Its peer is read no further until then.
    let delivery: Promise<Void> = .init()
  }

  private let client: any Peer
  private let origin: any Peer
  private let scribe: Scribe?
  private let arrivals: Inbox<Arrival> = .init()
  private let readers: Synchronized<[Task<Void, Never>]?> = .init(nil)
  /// It is passed on only when the recorder has its line, so a test cannot end on a message that is not saved.
  private var written: Arrival?

  init(between client: any Peer, and origin: any Peer, scribe: Scribe?) {
    self.client = client
    self.origin = origin
    self.scribe = scribe
  }

  deinit { stop(URLError(.cancelled)) }

  func next() async throws -> Data? {
    readers.withLock { $0 = $0 ?? [read(client, isClient: true), read(origin, isClient: false)] }
    while true {
      if let written {
        try await (written.isFromClient ? origin : client).send(written.message)
        guard !written.message.isClose else { return nil }
        written.delivery.fulfil(())
      }
      let arrival = try await arrivals.next()
      written = arrival
      let lines = try scribe?.lines(for: arrival.message, isFromClient: arrival.isFromClient, at: arrival.time) ?? ""
      if !lines.isEmpty { return Data(lines.utf8) }
    }
  }

  func stop(_ cause: URLError) {
    let running: [Task<Void, Never>]? = readers.withLock { readers in
      defer { readers = [] }
      return readers
    }
    guard running?.isEmpty != true else { return }
    for reader in running ?? [] { reader.cancel() }
    Background.run { [origin] in try? await origin.send(.close(CloseCode.goingAway)) }
  }

  private func read(_ peer: any Peer, isClient: Bool) -> Task<Void, Never> {
    Background.run { [arrivals] in
      do {
        while case let arrival = Arrival(message: try await peer.next(), isFromClient: isClient) {
          arrivals.put(arrival)
          try await arrival.delivery.value()
        }
      } catch {
        // The server has stopped, which is none of the origin's doing.
        arrivals.put(Arrival(message: .close(CloseCode.goingAway), isFromClient: true))
      }
    }
  }
}
