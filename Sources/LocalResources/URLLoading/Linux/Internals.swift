#if canImport(FoundationNetworking)
  import Foundation

  /// The way to each ``PrivateName``. One that has gone fails only the requests that need it.
  final class Internals: Sendable {
    /// What every request needs.
    final class Essentials: Sendable {
      let taskQueue: PrivateField<URLSessionTask, DispatchQueue>
      let completesInline: PrivateField<URLSessionTask, Bool>
      let suspendCount: PrivateField<URLSessionTask, Int>
      let stateQueue: PrivateField<URLSessionTask, DispatchQueue>
      let response: PrivateField<URLSessionTask, URLResponse?>
      let bytesReceived: PrivateField<URLSessionTask, Int64>
      let bytesToReceive: PrivateField<URLSessionTask, Int64>
      private let session: OpaqueField<URLSessionTask>

      fileprivate init(_ task: FieldTable<URLSessionTask>) throws {
        taskQueue = try task.field(.taskQueue)
        completesInline = try task.field(.completesInline)
        suspendCount = try task.field(.suspendCount)
        stateQueue = try task.field(.stateQueue)
        response = try task.field(.response)
        bytesReceived = try task.field(.bytesReceived)
        bytesToReceive = try task.field(.bytesToReceive)
        session = try task.opaqueField(.session)
      }

      func session(of task: URLSessionTask) throws -> URLSession {
        guard let found = session[task] as? URLSession else { throw PrivateName.session.absence }
        return found
      }
    }

    typealias Found<Value> = Result<Value, any Error>
    typealias Counter = PrivateField<URLSessionTask, Int64>

    static let shared: Internals = .init()

    let essentials: Found<Essentials>
    let uploadCounters: Found<(sent: Counter, toSend: Counter)>
    let currentRequest: Found<PrivateField<URLSessionTask, URLRequest?>>
    let hasOwnTimeout: Found<PrivateField<URLRequest, Bool>>
    let error: PrivateField<URLSessionTask, (any Error)?>?
    let sessionQueue: PrivateField<URLSession, DispatchQueue>?
    let protocolLock: PrivateField<URLSessionTask, NSLock>?
    let quickResponse: QuickResponse?
    private let knownBody: Found<OpaqueField<URLSessionTask>>
    private let properties: Found<OpaqueField<URLProtocol>>
    private let callers: Found<(registry: OpaqueField<URLSession>, behaviours: OpaqueField<AnyObject>)>
    private let hidden: Set<PrivateName>

    /// - Parameter hidden: Names to treat as gone, which is how the tests meet another Foundation.
    init(hiding hidden: Set<PrivateName> = []) {
      let task = FieldTable<URLSessionTask>(hiding: hidden)
      let session = FieldTable<URLSession>(hiding: hidden)
      self.hidden = hidden
      essentials = Result { try Essentials(task) }
      uploadCounters = Result { (try task.field(.bytesSent), try task.field(.bytesToSend)) }
      currentRequest = Result { try task.field(.currentRequest) }
      hasOwnTimeout = Result { try FieldTable(hiding: hidden).field(.hasOwnTimeout) }
      error = try? task.field(.error)
      sessionQueue = try? session.field(.sessionQueue)
      protocolLock = try? task.field(.protocolLock)
      quickResponse = try? QuickResponse(FieldTable(hiding: hidden))
      knownBody = Result { try task.opaqueField(.knownBody) }
      properties = Result { try FieldTable(hiding: hidden).opaqueField(.properties) }
      callers = Result {
        let registry = try session.opaqueField(.registry)
        guard registry.type is AnyClass else { throw PrivateName.registry.absence }
        return (registry, try FieldTable(registry.type, hiding: hidden).opaqueField(.behaviours))
      }
    }

    func response(from reply: HTTPReply, for url: URL) throws -> HTTPURLResponse {
      try quickResponse?.make(url: reply.redirectedURL ?? url, status: reply.status, headers: reply.headers)
        ?? reply.response(for: url)
    }

    /// Nil means that the delegate must supply a stream.
    func body(of task: URLSessionUploadTask) throws -> Upload? {
      guard let body = Mirror(reflecting: try knownBody.get()[task]).children.first?.value else { return nil }
      switch Mirror(reflecting: body).children.first?.value {
      case nil: return .data(Data())
      case let data as DispatchData: return .data(data.regions.reduce(into: Data()) { $0.append(contentsOf: $1) })
      case let url as URL: return .file(url)
      case let stream as InputStream: return .stream(stream)
      default: throw PrivateName.knownBody.absence
      }
    }

    /// Call it on the task's queue.
    func caller(of task: URLSessionTask, in session: URLSession) throws -> Caller {
      let (registry, behaviours) = try callers.get()
      guard let table = behaviours[registry[session] as AnyObject] as? any PrivatelyTyped,
        let behaviour = table.value(forKey: task.taskIdentifier)
      else { throw PrivateName.behaviours.absence }
      guard let payload = Mirror(reflecting: behaviour).children.first else {
        return Caller(hasCompletionHandler: false, delegate: task.delegate)
      }
      let values = Mirror(reflecting: payload.value)
      guard values.children.count > 1 else { return Caller(hasCompletionHandler: true, delegate: task.delegate) }
      guard payload.label?.hasSuffix(try word(.delegateCaseEnding)) == true else {
        throw PrivateName.delegateCaseEnding.absence
      }
      return Caller(
        hasCompletionHandler: true, delegate: values.descendant(1) as? any URLSessionTaskDelegate ?? task.delegate)
    }

    func setDownloadedFile(_ url: URL, on urlProtocol: URLProtocol) throws {
      let properties = try properties.get()
      guard
        let updated = (properties[urlProtocol] as? any PrivatelyTyped)?.setting(url, forRawKey: try word(.downloadKey)),
        properties.replace(in: urlProtocol, with: updated)
      else { throw PrivateName.downloadKey.absence }
    }

    private func word(_ name: PrivateName) throws -> String {
      guard !hidden.contains(name) else { throw name.absence }
      return name.word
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
