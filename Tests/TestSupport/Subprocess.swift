import Foundation
import LocalResources

/// A child process whose output goes to files, so that it can never block on a pipe.
package final class Subprocess: Sendable {
  package struct Output: Sendable {
    /// The exit status, or the number of the signal that ended the process.
    package let status: Int32
    package let out: String
    package let err: String
  }

  package let identifier: Int32
  private let scratch: Scratch
  private let ending = Promise<Int32>()

  /// - Parameter environment: Added to this process's, from which the `FIXTURES_*` and proxy variables are taken out.
  package init(
    _ command: [String], in folder: URL? = nil, environment: [String: String] = [:], input: String = "",
    inputPipe: Pipe? = nil
  ) throws {
    scratch = try Scratch(["in": input, "out": "", "err": ""])
    var variables = ProcessInfo.processInfo.environment.filter {
      !$0.key.hasPrefix("FIXTURES_") && !$0.key.lowercased().hasSuffix("_proxy")
    }
    variables["PATH", default: "/usr/bin:/bin"] += ":/usr/sbin"
    // Never the user's own cache, and none that another process has filled unless the test names one.
    variables["FIXTURES_CACHE"] = scratch.path + "/cache"
    identifier = try Self.spawn(
      ["/bin/sh", "-c", "cd \"$0\" && exec /usr/bin/env \"$@\"", folder?.path ?? "."]
        + environment.map { "\($0)=\($1)" } + command,
      environment: variables.map { "\($0)=\($1)" }, streams: scratch.path, input: inputPipe?.fileHandleForReading)
    Thread.detachNewThread { [identifier, ending] in
      var status: Int32 = 0
      while waitpid(identifier, &status, 0) < 0 && errno == EINTR {}
      ending.fulfil(status & 0x7F == 0 ? status >> 8 : status & 0x7F)
    }
  }

  /// Not by `Process`, which on Linux reads past a buffer when very many descriptors are open.
  private static func spawn(_ words: [String], environment: [String], streams: String, input: FileHandle?) throws
    -> Int32
  {
    #if os(Linux) || os(macOS)
      // Their types differ from system to system.
      func make<Value>(_ initialise: (UnsafeMutablePointer<Value>) -> Int32) -> UnsafeMutablePointer<Value> {
        let value = UnsafeMutablePointer<Value>.allocate(capacity: 1)
        _ = initialise(value)
        return value
      }
      let (actions, attributes) = (make { posix_spawn_file_actions_init($0) }, make { posix_spawnattr_init($0) })
      var flags = POSIX_SPAWN_SETSIGMASK
      flags |= POSIX_SPAWN_SETPGROUP
      let (arguments, variables) = (words.map { strdup($0) }, environment.map { strdup($0) })
      defer {
        posix_spawn_file_actions_destroy(actions)
        posix_spawnattr_destroy(attributes)
        actions.deallocate()
        attributes.deallocate()
        for string in arguments + variables { free(string) }
      }
      for (descriptor, name) in ["in", "out", "err"].enumerated() {
        posix_spawn_file_actions_addopen(
          actions, Int32(descriptor), streams + "/" + name, descriptor == 0 ? O_RDONLY : O_WRONLY, 0)
      }
      if let input { posix_spawn_file_actions_adddup2(actions, input.fileDescriptor, 0) }
      #if os(Linux)
        // Swift's libc module does not declare it.
        typealias CloseFrom = @convention(c) (UnsafeMutablePointer<posix_spawn_file_actions_t>, Int32) -> Int32
        guard let closeFrom = dlsym(dlopen(nil, RTLD_NOW), "posix_spawn_file_actions_addclosefrom_np") else {
          throw FixtureError("The tests need glibc 2.34 or later.")
        }
        _ = unsafeBitCast(closeFrom, to: CloseFrom.self)(actions, 3)
      #else
        flags |= POSIX_SPAWN_CLOEXEC_DEFAULT
      #endif
      // Dispatch's threads block every signal, and a child would inherit that.
      var (none, child) = (sigset_t(), pid_t())
      sigemptyset(&none)
      posix_spawnattr_setsigmask(attributes, &none)
      posix_spawnattr_setflags(attributes, Int16(flags))
      let code = posix_spawn(&child, words[0], actions, attributes, arguments + [nil], variables + [nil])
      guard code == 0 else { throw FixtureError(cannot: "start", words[0], code: code) }
      try input?.close()
      return child
    #else
      throw FixtureError("This platform cannot start a process.")
    #endif
  }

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
