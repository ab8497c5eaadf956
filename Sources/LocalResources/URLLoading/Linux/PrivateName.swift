#if canImport(FoundationNetworking)
  import Foundation

  /// Every private name of swift-corelibs-foundation that we rely on, and why. ``Internals`` finds them.
  enum PrivateName: String, CaseIterable {
    // Every request needs these.

    /// The client is not thread-safe, and must be called here.
    case taskQueue = "URLSessionTask.workQueue"
    /// A protocol is given no way to its session, whose configuration and delegate it must obey.
    case session = "URLSessionTask.session"
    /// While this is true, cancelling a Swift task as its request ends deadlocks every session in the process.
    case completesInline = "URLSessionTask._callCompletionHandlerInline"
    /// A `resume()` that comes after the end asks a task registry that has forgotten the task, and traps.
    case suspendCount = "URLSessionTask.suspendCount"
    /// It guards the response, the current request and the counts, which only Foundation's own protocols can set.
    case stateQueue = "URLSessionTask.syncQ"
    case response = "URLSessionTask._response"
    case bytesReceived = "URLSessionTask._countOfBytesReceived"
    case bytesToReceive = "URLSessionTask.countOfBytesExpectedToReceive"

    // Some requests need these.

    /// For a request with a body.
    case bytesSent = "URLSessionTask._countOfBytesSent"
    case bytesToSend = "URLSessionTask.countOfBytesExpectedToSend"
    /// An upload task's body is not in its request.
    case knownBody = "URLSessionTask.knownBody"
    /// For a redirect.
    case currentRequest = "URLSessionTask._currentRequest"
    /// The client looks for a download's file here, and traps or hands over nil without it.
    case properties = "URLProtocol.properties"
    case downloadKey = "URLProtocol._PropertyKey.temporaryFileURL"
    /// How a task was made. A completion handler gets only the last piece of a body, and the delegate of an async call
    /// is kept nowhere else. A reply that is ready at once, for a session with no delegate, does without.
    case registry = "URLSession.taskRegistry"
    case behaviours = "URLSession._TaskRegistry.behaviours"
    case delegateCaseEnding = "URLSession._TaskRegistry._Behaviour.WithTaskDelegate"
    /// Tells a request's timeout of 60 seconds from none, where its session has another.
    case hasOwnTimeout = "URLRequest.isTimeoutIntervalSet"

    /// To catch every session. See ``NativeHTTP``.
    case httpClass = "FoundationNetworking._HTTPURLProtocol"
    /// Without it, a request cannot be traced to its test if its session has a cache. See ``TaskQueue``.
    case taskQueueLabel = "org.swift.URLSessionTask.WorkQueue"

    // No request needs these.

    /// The client never sets it. The caller is told the error in any case.
    case error = "URLSessionTask.error"
    /// The shared session reads its configuration here, so registering waits for it.
    case sessionQueue = "URLSession.workQueue"
    /// For ``EarlyStart``.
    case protocolLock = "URLSessionTask._protocolLock"
    /// For ``QuickResponse``.
    case headerFields = "HTTPURLResponse._allHeaderFields"
    case contentLength = "HTTPURLResponse.expectedContentLength"
    case mimeType = "HTTPURLResponse.mimeType"
    case textEncoding = "HTTPURLResponse.textEncodingName"

    /// Without its owner.
    var word: String { rawValue.pieces(separatedBy: ".").last ?? rawValue }

    /// What a request that needs the name fails with, once it has gone.
    var absence: URLError {
      URLError(
        .unknown,
        """
        This version of Foundation has changed \(rawValue), which LocalResources needs on Linux. Update \
        LocalResources, or use FixtureService.data(for:), which needs no URLSession.
        """, problem: .badFixture)
    }
  }

  /// The stored properties of a type, from the metadata that `Mirror` reads.
  ///
  /// A `Mirror` costs more than a whole request should, and cannot write. So each field is found once, and is used
  /// only if both its name and its type are as expected.
  struct FieldTable<Owner> {
    private var fields: [String: (offset: Int, type: Any.Type)] = [:]
    private let hidden: Set<PrivateName>

    init(_ type: Any.Type = Owner.self, hiding hidden: Set<PrivateName> = []) {
      self.hidden = hidden
      for index in 0..<reflectedFieldCount(type) {
        var metadata = ReflectedField()
        let fieldType = reflectedFieldType(type, index, &metadata)
        defer { metadata.free?(metadata.name) }
        guard let name = metadata.name, metadata.isStrong else { continue }
        fields[String(cString: name)] = (reflectedFieldOffset(type, index), fieldType)
      }
    }

    func field<Value>(_ name: PrivateName) throws -> PrivateField<Owner, Value> {
      let found = try opaqueField(name)
      guard found.type == Value.self else { throw name.absence }
      return PrivateField(offset: found.offset)
    }

    /// For a field whose type is private too.
    func opaqueField(_ name: PrivateName) throws -> OpaqueField<Owner> {
      guard let found = fields[name.word], !hidden.contains(name) else { throw name.absence }
      return OpaqueField(offset: found.offset, type: found.type)
    }
  }

  struct PrivateField<Owner, Value>: Sendable {
    fileprivate let offset: Int
  }

  extension PrivateField where Owner == URLRequest, Value == Bool {
    subscript(owner: Owner) -> Value { withUnsafeBytes(of: owner) { $0.load(fromByteOffset: offset, as: Value.self) } }
  }

  extension PrivateField where Owner: AnyObject {

    subscript(owner: Owner) -> Value {
      get { withExtendedLifetime(owner) { address(in: owner).pointee } }
      nonmutating set { withExtendedLifetime(owner) { address(in: owner).pointee = newValue } }
    }

    private func address(in owner: Owner) -> UnsafeMutablePointer<Value> {
      (Unmanaged.passUnretained(owner).toOpaque() + offset).assumingMemoryBound(to: Value.self)
    }
  }

  struct OpaqueField<Owner>: Sendable {
    fileprivate let offset: Int
    let type: Any.Type
  }

  extension OpaqueField where Owner: AnyObject {

    subscript(owner: Owner) -> Any {
      func read<Value>(_: Value.Type) -> Any { PrivateField<Owner, Value>(offset: offset)[owner] }
      return _openExistential(type, do: read)
    }

    /// Returns false, and writes nothing, if `value` is of another type.
    func replace(in owner: Owner, with value: Any) -> Bool {
      func write<Value>(_: Value.Type) -> Bool {
        guard let value = value as? Value else { return false }
        PrivateField<Owner, Value>(offset: offset)[owner] = value
        return true
      }
      return _openExistential(type, do: write)
    }
  }

  /// Laid out as the runtime's `_FieldReflectionMetadata`.
  private struct ReflectedField {
    var name: UnsafePointer<CChar>?
    var free: (@convention(c) (UnsafePointer<CChar>?) -> Void)?
    var isStrong: Bool = false
    var isVar: Bool = false
  }

  @_silgen_name("swift_reflectionMirror_recursiveCount")
  private func reflectedFieldCount(_ type: Any.Type) -> Int

  @_silgen_name("swift_reflectionMirror_recursiveChildMetadata")
  private func reflectedFieldType(_ type: Any.Type, _ index: Int, _ metadata: UnsafeMutablePointer<ReflectedField>)
    -> Any.Type

  @_silgen_name("swift_reflectionMirror_recursiveChildOffset")
  private func reflectedFieldOffset(_ type: Any.Type, _ index: Int) -> Int
#endif
