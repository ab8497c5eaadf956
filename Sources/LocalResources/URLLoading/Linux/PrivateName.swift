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
#endif
