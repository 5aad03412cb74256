package poolchaos.junit;

import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.AfterTestExecutionCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/** Gives tests a {@link Lab} parameter, marks each on the timeline, and heals after it. */
public final class PoolChaos
    implements BeforeEachCallback,
        AfterTestExecutionCallback,
        AfterEachCallback,
        ParameterResolver {
  @Override
  public void beforeEach(ExtensionContext test) {
    String method = test.getRequiredTestMethod().getName();
    String shown = test.getDisplayName();
    Lab.current()
        .beginTest(
            test.getRequiredTestClass().getSimpleName()
                + "."
                + method
                + (shown.startsWith(method + "(") ? "" : " " + shown));
  }

  /** Heals before the test's own cleaning up, which might otherwise hang. */
  @Override
  public void afterTestExecution(ExtensionContext test) {
    Lab.current().heal();
  }

  @Override
  public void afterEach(ExtensionContext test) {
    if (Lab.isThere()) {
      Lab.current().endTest();
    }
  }

  @Override
  public boolean supportsParameter(ParameterContext parameter, ExtensionContext test) {
    return parameter.getParameter().getType() == Lab.class;
  }

  @Override
  public Lab resolveParameter(ParameterContext parameter, ExtensionContext test) {
    return Lab.current();
  }
}
