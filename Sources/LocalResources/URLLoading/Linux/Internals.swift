#if canImport(FoundationNetworking)
  import Foundation

  /// Every private name of swift-corelibs-foundation that we rely on, and why.
  final class Internals: Sendable {
    static let shared: Result<Internals, URLError> = Result { try Internals() }.mapError(URLError.init(wrapping:))

    /// The client is not thread-safe, and must be called here.
    let taskQueue: PrivateField<URLSessionTask, DispatchQueue>
    /// The session reads its configuration here.
    let sessionQueue: PrivateField<URLSession, DispatchQueue>
    /// While this is true, cancelling a Swift task as its request ends deadlocks every session in the process.
    let completesInline: PrivateField<URLSessionTask, Bool>
    /// A `resume()` that comes after the end asks a task registry that has forgotten the task, and traps.
    let suspendCount: PrivateField<URLSessionTask, Int>
    /// Held while a protocol is made, and needed again to finish a task.
    let protocolLock: PrivateField<URLSessionTask, NSLock>
    /// The client never sets it.
    let error: PrivateField<URLSessionTask, (any Error)?>

    // Only Foundation's own protocols can set these. `stateQueue` guards the first four.
    let stateQueue: PrivateField<URLSessionTask, DispatchQueue>
    let response: PrivateField<URLSessionTask, URLResponse?>
    let currentRequest: PrivateField<URLSessionTask, URLRequest?>
    let bytesReceived: PrivateField<URLSessionTask, Int64>
    let bytesSent: PrivateField<URLSessionTask, Int64>
    let bytesToReceive: PrivateField<URLSessionTask, Int64>
    let bytesToSend: PrivateField<URLSessionTask, Int64>

    private let session: OpaqueField<URLSessionTask>
    private let knownBody: OpaqueField<URLSessionTask>
    private let properties: OpaqueField<URLProtocol>
    private let registry: OpaqueField<URLSession>
    private let behaviours: OpaqueField<AnyObject>

    private init() throws {
      let task: FieldTable<URLSessionTask> = FieldTable()
      let sessionFields: FieldTable<URLSession> = FieldTable()
      taskQueue = try task.field("workQueue")
      sessionQueue = try sessionFields.field("workQueue")
      completesInline = try task.field("_callCompletionHandlerInline")
      suspendCount = try task.field("suspendCount")
      protocolLock = try task.field("_protocolLock")
      error = try task.field("error")
      stateQueue = try task.field("syncQ")
      response = try task.field("_response")
      currentRequest = try task.field("_currentRequest")
      bytesReceived = try task.field("_countOfBytesReceived")
      bytesSent = try task.field("_countOfBytesSent")
      bytesToReceive = try task.field("countOfBytesExpectedToReceive")
      bytesToSend = try task.field("countOfBytesExpectedToSend")
      session = try task.opaqueField("session")
      knownBody = try task.opaqueField("knownBody")
      properties = try FieldTable<URLProtocol>().opaqueField("properties")
      registry = try sessionFields.opaqueField("taskRegistry")
      guard registry.type is AnyClass else { throw FieldTable<URLSession>.changed("taskRegistry") }
      behaviours = try FieldTable<AnyObject>(registry.type).opaqueField("behaviours")
    }

    /// A protocol is given no way to its session, whose configuration and delegate it must obey.
    func session(of task: URLSessionTask) throws -> URLSession {
      guard let found = session[task] as? URLSession else { throw FieldTable<URLSessionTask>.changed("session") }
      return found
    }

    /// An upload task's body is not in its request. Nil means that the delegate must supply a stream.
    func body(of task: URLSessionUploadTask) throws -> Upload? {
      guard let body = Mirror(reflecting: knownBody[task]).children.first?.value else { return nil }
      switch Mirror(reflecting: body).children.first?.value {
      case nil: return .data(Data())
      case let data as DispatchData:
        return .data(data.withUnsafeBytes { (bytes: UnsafePointer<UInt8>) in Data(bytes: bytes, count: data.count) })
      case let url as URL: return .file(url)
      case let stream as InputStream: return .stream(stream)
      default: throw FieldTable<URLSessionTask>.changed("knownBody")
      }
    }

    /// How the task was made. A completion handler gets only the last piece of a body, and the delegate of an async
    /// call is kept nowhere else. Call it on the task's queue.
    func caller(of task: URLSessionTask, in session: URLSession) throws -> Caller {
      guard let table = behaviours[registry[session] as AnyObject] as? any PrivatelyTyped,
        let behaviour = table.value(forKey: task.taskIdentifier)
      else { throw FieldTable<URLSession>.changed("taskRegistry.behaviours") }
      guard let payload = Mirror(reflecting: behaviour).children.first else {
        return Caller(hasCompletionHandler: false, delegate: task.delegate)
      }
      let own: (any URLSessionTaskDelegate)? =
        payload.label?.hasSuffix("WithTaskDelegate") == true
        ? Mirror(reflecting: payload.value).descendant(1) as? any URLSessionTaskDelegate : nil
      return Caller(hasCompletionHandler: true, delegate: own ?? task.delegate)
    }

    /// The client looks for a download's file here, and traps or hands over nil without it.
    func setDownloadedFile(_ url: URL, on urlProtocol: URLProtocol) throws {
      guard let updated = (properties[urlProtocol] as? any PrivatelyTyped)?.setting(url, forRawKey: "temporaryFileURL"),
        properties.replace(in: urlProtocol, with: updated)
      else { throw FieldTable<URLProtocol>.changed("properties") }
    }
  }

  struct Caller: Sendable {
    let hasCompletionHandler: Bool
    let delegate: (any URLSessionTaskDelegate)?
  }

  /// Reaches into a dictionary whose key or value type cannot be named.
  private protocol PrivatelyTyped {
    func value(forKey key: Any) -> Any?
    func setting(_ value: Any, forRawKey rawKey: String) -> Any?
  }

  extension Dictionary: PrivatelyTyped {
    fileprivate func value(forKey key: Any) -> Any? { (key as? Key).flatMap { self[$0] } }

    fileprivate func setting(_ value: Any, forRawKey rawKey: String) -> Any? {
      func make<Raw: RawRepresentable>(_: Raw.Type) -> Any? { (rawKey as? Raw.RawValue).flatMap(Raw.init(rawValue:)) }
      guard let type = Key.self as? any RawRepresentable.Type, let key = make(type) as? Key, let value = value as? Value
      else {
        return nil
      }
      return merging([key: value]) { _, new in new }
    }
  }
#endif
