import Foundation
import LocalResources

/// A child process whose output goes to files, so that it can never block on a pipe.
package final class Subprocess: @unchecked Sendable {
  package struct Output: Sendable {
    /// The exit status, or the number of the signal that ended the process.
    package let status: Int32
    package let out: String
    package let err: String
  }

  #if os(Linux) || os(macOS)
    private let process = Process()
    package var identifier: Int32 { process.processIdentifier }
  #else
    package let identifier: Int32 = 0
  #endif
  private let scratch: Scratch
  private let ending = Promise<Int32>()

  /// - Parameter environment: Added to this process's, from which the `FIXTURES_*` and proxy variables are taken out.
  package init(
    _ command: [String], in folder: URL? = nil, environment: [String: String] = [:], input: String = "",
    inputPipe: Pipe? = nil
  ) throws {
    scratch = try Scratch(["in": input, "out": "", "err": ""])
    #if os(Linux) || os(macOS)
      var variables = ProcessInfo.processInfo.environment.filter {
        !$0.key.hasPrefix("FIXTURES_") && !$0.key.lowercased().hasSuffix("_proxy")
      }
      variables["PATH", default: "/usr/bin:/bin"] += ":/usr/sbin"
      // Never the user's own cache, and none that another process has filled unless the test names one.
      variables["FIXTURES_CACHE"] = scratch.path + "/cache"
      process.executableURL = URL(fileURLWithPath: "/usr/bin/env")
      process.arguments = command
      process.environment = variables.merging(environment) { $1 }
      if let folder { process.currentDirectoryURL = folder }
      process.standardInput = try inputPipe ?? FileHandle(forReadingFrom: scratch.url.appendingPathComponent("in"))
      process.standardOutput = try FileHandle(forWritingTo: scratch.url.appendingPathComponent("out"))
      process.standardError = try FileHandle(forWritingTo: scratch.url.appendingPathComponent("err"))
      // Foundation reads past its buffer when it starts a child with very many descriptors open, so none may linger.
      let streams = [process.standardInput, process.standardOutput, process.standardError]
      defer { for case let file as FileHandle in streams { try? file.close() } }
      process.terminationHandler = { [ending] in ending.fulfil($0.terminationStatus) }
      // Dispatch's threads block every signal, and a child would inherit that.
      var (none, blocked) = (sigset_t(), sigset_t())
      sigemptyset(&none)
      pthread_sigmask(SIG_SETMASK, &none, &blocked)
      defer { pthread_sigmask(SIG_SETMASK, &blocked, nil) }
      try Self.launching.withLock { _ in try process.run() }
    #else
      throw FixtureError("This platform cannot start \(command[0]).")
    #endif
  }

  /// On Linux, Foundation may change this process's own directory while it starts a child.
  private static let launching = Synchronized(())

  deinit { send(SIGKILL) }

  package var out: String { (try? scratch.text("out")) ?? "" }
  package var err: String { (try? scratch.text("err")) ?? "" }
  package var hasEnded: Bool { ending.isResolved }

  package func send(_ signal: Int32) {
    if !hasEnded && identifier > 0 { kill(identifier, signal) }
  }

  package func wait() async throws -> Output { Output(status: try await ending.value(), out: out, err: err) }

  @discardableResult
  package static func run(
    _ command: [String], in folder: URL? = nil, environment: [String: String] = [:], input: String = ""
  ) async throws -> Output {
    try await Subprocess(command, in: folder, environment: environment, input: input).wait()
  }
}
