import Foundation
import LocalResourcesCore
import LocalResourcesLinks

/// One body on its way to a staged file, hashed as it comes. It outlives a cut connection, so that it can be resumed.
struct Download {
  /// A body of this many bytes is worth keeping for the next run.
  private static let keepingThreshold: Int = 4 << 20

  let head: HTTPReply
  private(set) var size: Int = 0
  private let address: KeyedURL
  private let writer: FixtureWriter
  private let limit: Int
  private let length: Int?
  private let partials: String?
  private var hash: ContentHash = .init()
  private var file: NewFile?
  /// Text may hold secrets, so it stays off the disk until they have been blanked.
  private var text: Data = .init()
  private var isText: Bool = false
  private var start: Data = .init()

  /// - Parameter partials: The folder in which large bodies survive this process.
  init(head: HTTPReply, address: KeyedURL, writer: FixtureWriter, limit: Int, partials: String?) throws {
    self.head = HTTPReply(status: head.status, headers: head.headers)
    self.address = address
    self.writer = writer
    self.limit = limit
    self.partials = partials
    length = address.key.method == "HEAD" ? nil : head.headers["Content-Length"]?.wholeNumber
    if length ?? 0 > limit { throw Omission.overSize(limit) }
  }

  /// What proves that a later reply is of the same bytes. A body that was sent encoded has no length, and none.
  private var validator: String? {
    guard length != nil, head.status == 200, address.payload == nil else { return nil }
    return head.headers["ETag"].map { $0.hasPrefix("W/") ? nil : $0 } ?? head.headers["Last-Modified"]
  }

  /// The headers that ask for the rest, if that can be done safely.
  var resumption: [HTTPHeaders.Field]? {
    guard size > 0, let validator else { return nil }
    return [HTTPHeaders.Field("Range", "bytes=\(size)-"), HTTPHeaders.Field("If-Range", validator)]
  }

  /// Some servers ignore If-Range, so the validators are compared here too.
  func isContinued(by reply: HTTPReply) -> Bool {
    guard let length, reply.headers["Content-Range"] == "bytes \(size)-\(length - 1)/\(length)" else { return false }
    return ["ETag", "Last-Modified"].allSatisfy { reply.headers[$0] == nil || reply.headers[$0] == head.headers[$0] }
  }

  private var partialPath: String? {
    guard let partials, let length, length >= Self.keepingThreshold, let validator else { return nil }
    return partials + "/" + ContentHash.of(Data("\(address.id) \(validator) \(length)".utf8))
  }

  /// Takes in what an earlier run left of this very body, and returns whether there was any.
  mutating func recoverPartial() throws -> Bool {
    guard let path = partialPath, let kept = try? OpenFile(ifPresent: path) else { return false }
    unlink(path)
    let count = min(kept.size, (length ?? 1) - 1)
    for start in stride(from: 0, to: count, by: 1 << 20) {
      try Task.checkCancellation()
      try append(kept.read(start..<min(start + 1 << 20, count)))
    }
    return count > 0
  }

  mutating func append(_ piece: Data) throws {
    guard piece.count <= limit - size else { throw Omission.overSize(limit) }
    if size == 0 {
      isText = Secrets.isText(
        contentType: head.headers["Content-Type"], urlExtension: address.key.url.fileExtension, start: piece)
    }
    start.append(piece.prefix(Fetched.startSize - start.count))
    size += piece.count
    if isText && max(size, length ?? 0) <= LinkFormat.sizeLimit { return text.append(piece) }
    if file == nil {
      let staged = try writer.stage(for: address.likelyPath(for: head.headers))
      file = staged
      // A second name for the same bytes, which stays when the staging folder is cleared.
      if let partialPath { link(staged.path, partialPath) }
      try write(text)
      text = Data()
    }
    try write(piece)
  }

  func discard(keepingPartial: Bool = false) {
    file?.discard()
    if !keepingPartial, let partialPath { unlink(partialPath) }
  }

  func finish(sent: SentCredentials, keeping headers: [String]) throws -> Fetched {
    try file?.finish()
    var fetched = try Fetched(
      head, text: text, from: address, sent: sent, keeping: headers, writer: writer, file: file,
      fileHash: file == nil ? nil : hash.hex)
    fetched.start = start
    if file != nil, let partialPath { unlink(partialPath) }
    fetched.isLargeText = isText && file != nil
    return fetched
  }

  private mutating func write(_ piece: Data) throws {
    piece.withUnsafeBytes { hash.add($0) }
    try file?.appendToLargeFile(piece)
  }
}
