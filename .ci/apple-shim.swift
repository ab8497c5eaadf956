// swift-format-ignore-file: AlwaysUseLowerCamelCase

// What Apple's SDKs have and Linux lacks, or has under another type, as far as this package uses it.
@_exported import Foundation
@_exported import FoundationNetworking

public let F_FULLFSYNC: Int32 = 51
public let POSIX_SPAWN_CLOEXEC_DEFAULT: Int32 = 0x4000
public let SO_NOSIGPIPE: Int32 = 0x1022
public let SOCK_STREAM: Int32 = 1
public let RLIMIT_NOFILE: Int32 = 8

extension stat {
  public var st_mtimespec: timespec { st_mtim }
  public var st_ctimespec: timespec { st_ctim }
}

public final class RunLoopHandle {}
public func CFRunLoopWakeUp(_ loop: RunLoopHandle) {}
public func autoreleasepool<Result>(invoking body: () throws -> Result) rethrows -> Result { try body() }

extension RunLoop {
  public func getCFRunLoop() -> RunLoopHandle { RunLoopHandle() }
}

public enum AssociationPolicy {
  // swift-format-ignore
  case OBJC_ASSOCIATION_RETAIN
}

public func objc_setAssociatedObject(_ object: Any, _ key: UnsafeRawPointer, _ value: Any?, _ policy: AssociationPolicy)
{}

public struct SHA256 {
  public init() {}
  public mutating func update(bufferPointer: UnsafeRawBufferPointer) {}
  public func finalize() -> some Sequence<UInt8> { [] }
}

#if macOS
  public func CFNetworkCopySystemProxySettings() -> Unmanaged<NSDictionary>? { nil }
#else
  @available(*, unavailable) public final class Process {}
#endif

public struct Selector { let address: UInt }
public func NSSelectorFromString(_ name: String) -> Selector { Selector(address: 0) }
public func class_getClassMethod(_ type: AnyClass?, _ name: Selector) -> OpaquePointer? { nil }
public func method_setImplementation(_ method: OpaquePointer, _ code: OpaquePointer) -> OpaquePointer { code }
public func class_getInstanceMethod(_ type: AnyClass?, _ name: Selector) -> OpaquePointer? { nil }
public func objc_getAssociatedObject(_ object: Any, _ key: UnsafeRawPointer) -> Any? { nil }
