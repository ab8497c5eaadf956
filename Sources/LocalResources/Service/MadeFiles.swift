import Foundation

/// Temporary files for the replies that no fixture holds as they are. They go when the service does.
final class MadeFiles: Sendable {
  private let paths: Synchronized<[Data: String]> = .init([:])

  deinit { for path in paths.current.values { unlink(path) } }

  /// - Throws: `URLError`.
  func path(holding reply: HTTPReply) throws -> String {
    do {
      let body: Data = try reply.body.stored()
      return try paths.withLock { paths in
        if let known = paths[body] { return known }
        let file: NewFile = try .closedTemporary(ext: MediaType.fileExtension(for: reply.headers["Content-Type"]))
        do { try file.appendAndClose(body) } catch {
          file.discard()
          throw error
        }
        paths[body] = file.path
        return file.path
      }
    } catch {
      throw URLError(wrapping: error)
    }
  }
}
