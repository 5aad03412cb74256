package poolchaos.reader;

import java.util.Collections;
import java.util.List;
import org.springframework.boot.context.config.ConfigDataLocation;
import org.springframework.boot.context.config.ConfigDataLocationResolver;
import org.springframework.boot.context.config.ConfigDataLocationResolverContext;
import org.springframework.boot.context.config.ConfigDataResource;
import org.springframework.core.Ordered;

/** Makes an import from a config server, a vault or a URL come to nothing. */
public final class NoRemoteImports
    implements ConfigDataLocationResolver<ConfigDataResource>, Ordered {
  @Override
  public boolean isResolvable(
      ConfigDataLocationResolverContext context, ConfigDataLocation location) {
    return location
        .getValue()
        .matches("(?s)(?!(file|classpath|configtree|env):)[a-z][a-z0-9-]+:.*");
  }

  @Override
  public List<ConfigDataResource> resolve(
      ConfigDataLocationResolverContext context, ConfigDataLocation location) {
    return Collections.emptyList();
  }

  @Override
  public int getOrder() {
    return HIGHEST_PRECEDENCE;
  }
}
