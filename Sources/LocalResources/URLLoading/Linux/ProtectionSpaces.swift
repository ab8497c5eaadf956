#if canImport(FoundationNetworking)
  import Foundation

  extension URLCredentialStorage {
    /// Protection spaces compare by identity here, so credentials are found only through the very object that they
    /// were stored under.
    func storedSpace(like space: URLProtectionSpace) -> URLProtectionSpace? {
      allCredentials.keys.first { stored in
        stored.host.equalsIgnoringCase(space.host) && stored.port == space.port && stored.realm == space.realm
          && stored.protocol == space.protocol
          && [space.authenticationMethod, NSURLAuthenticationMethodDefault].contains(stored.authenticationMethod)
      }
    }
  }
#endif
