import Foundation

/// Small fixtures as they were last read, shared by every service. A `stat` of the file and of its side file tells
/// whether an entry still holds, which is cheaper than reading and parsing them again.
final class ReplyCache: Sendable {
  private final class Entry: Sendable {
    let fixture: LoadedFixture
    let body: FileStamp
    let side: FileStamp?
    let urlExtension: String?

    init(fixture: LoadedFixture, body: FileStamp, side: FileStamp?, urlExtension: String?) {
      self.fixture = fixture
      self.body = body
      self.side = side
      self.urlExtension = urlExtension
    }
  }

  static let shared: ReplyCache = .init()
  private static let budget: Int = 16 << 20
  /// What an entry costs beyond its files, roughly.
  private static let overhead: Int = 512

  private let state: Synchronized<(entries: [String: Entry], bytes: Int)> = .init(([:], 0))

  /// - Parameter read: Gives the fixture, and the stamp that its body had.
  func fixture(for file: FixtureFile, urlExtension: String?, read: () throws -> (LoadedFixture, FileStamp)) throws
    -> LoadedFixture
  {
    var side: FileStamp?
    if let path = file.sidePath { side = FileStamp(path: path) }
    if let known = state.withLock({ $0.entries[file.path] }), known.urlExtension == urlExtension, known.side == side,
      let body = FileStamp(path: file.path), known.body == body
    {
      return known.fixture
    }
    let started: Int64 = FileStamp.now
    let (fixture, body): (LoadedFixture, FileStamp) = try read()
    guard case .data = fixture.reply.body, body.isSettled(at: started), side?.isSettled(at: started) ?? true else {
      return fixture
    }
    let entry = Entry(fixture: fixture, body: body, side: side, urlExtension: urlExtension)
    state.withLock { state in
      if state.bytes > Self.budget { state = ([:], 0) }
      state.bytes += body.size + (side?.size ?? 0) + Self.overhead
      state.entries[file.path] = entry
    }
    return fixture
  }
}
